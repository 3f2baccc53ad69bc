# MCX through pmcx, on an NVIDIA GPU.
kind: mcx
backend: cuda
