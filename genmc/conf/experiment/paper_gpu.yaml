# @package _global_
# The paper's networks at full width, with its losses, optimiser and batch of 1, on low-photon data.
defaults:
  - paper
  - _self_
  - override /engine: cuda

data:
  name: paper_gpu
  anatomies: 365
  settings: 16
  photons: 4e6
  storage: bfloat16
  workers: 4
test:
  name: sites
  photons: 2e7

trainer:
  precision: auto
  val_check_interval: 0.5
  limit_val_batches: 200
jobs: 4
device: cuda
results_dir: results/paper_gpu
