"""What the training device can do, and the process-wide switches that speed it up."""

import ctypes
import platform

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # From glibc's malloc.h.


def has_bfloat16(accelerator: str) -> bool:
    """Return whether the device computes in bfloat16 itself. Emulating it is slower than float32."""
    if accelerator != "cpu" and torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def tune_process(device: torch.device) -> None:
    """Allow TF32 on CUDA. On a CPU, keep freed memory for the next step."""
    if device.type == "cuda":
        torch.set_float32_matmul_precision("high")
    elif platform.libc_ver()[0] == "glibc":
        # By default each large tensor goes back to the system, and faults in again page by page.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, -1)
