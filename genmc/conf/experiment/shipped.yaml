# @package _global_
# The shipped model: simulate.py, then train.py, on a GPU with 60 GB. Its model.safetensors is the package's file.
defaults:
  - override /data: wide
  - override /engine: cuda
  - override /generator: genmc_fast

data:
  anatomies: 9000
  photons: 1e6
  workers: 8
engine:
  splitting: 0.65

generator:
  beam_photons: 2e8
optimizer:
  lr: 2.0e-3
  weight_decay: 0.02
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
  max_time: {minutes: 12}
  limit_val_batches: 16
