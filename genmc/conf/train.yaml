defaults:
  - _self_
  - shared

seed: 0
batch_size: 1
scale: per_cm2  # The target scale: per_cm2, absolute, log, or relative as in the paper.
beta: 10.0      # Weight of the loss beside the adversarial one, where there is a discriminator.
mirror: false   # Flip half of the training batches left to right.
monitor: psnr   # The validation score that picks the best checkpoint: psnr or tissue_psnr.
init: null      # A model file or run folder to fine-tune, or "shipped".
onnx: false     # Put an ONNX graph into the finished model file, which then runs without torch.

schedule:
  warmup: 0.0        # Share of the run in which the learning rate rises from zero.
  final_factor: 1.0  # It then falls linearly, to this multiple of optimizer.lr.
clip_norm: null      # Limit on the norm of each network's gradient.

resume: null     # A run's folder or checkpoint, to continue with the settings that it had.
workers: 0       # Processes that load data.
resident: false  # Keep the whole dataset on the device.
cuda_graph: false  # Replay each step as a CUDA graph, for a small network with no discriminator.

hydra:
  callbacks:
    sweep_table:
      _target_: genmc.cli.hydra_sweep.SweepTable
