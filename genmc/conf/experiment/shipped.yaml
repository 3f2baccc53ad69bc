# @package _global_
# The shipped model: simulate.py, then train.py, on a GPU with 48 GB. Its model.safetensors is the package's file.
defaults:
  - override /data: wide
  - override /engine: cuda
  - override /generator: genmc_fast

data:
  anatomies: 8500
  photons: 1e6
  workers: 8
engine:
  splitting: 0.65

generator:
  beam_photons: 2e8
optimizer:
  lr: 1.0e-3
  weight_decay: 0.15  # The network has no normalisation, and diverges once its weights grow.
  refresh_steps: 200
loss:
  floor: 2.0e-3
schedule:
  warmup: 0.01
batch_size: 32
resident: true
cuda_graph: true
onnx: true
trainer:
  max_epochs: 1000
  max_time: {minutes: 9.3}
  limit_val_batches: 16
  benchmark: false  # Tuning cuDNN takes seconds for each of the 18 shapes of batch.
