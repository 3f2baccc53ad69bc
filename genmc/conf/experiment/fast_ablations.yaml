# @package _global_
# What each part of genmc_fast buys, in short runs on a GPU, scored on the tuning set.
defaults:
  - override /data: wide
  - override /engine: cuda
  - override /generator: genmc_fast

data:
  path: data/wide_ablations
  anatomies: 1000
  photons: 1e6
  workers: 8
test_data: [data=tuning, data.anatomies=12, data.path=data/tuning_12]

generator:
  widths: [32, 48, 80, 128]
  encoder_blocks: [1, 1, 2, 8]
  decoder_blocks: [1, 2, 2]
  beam_photons: 1e7
batch_size: 32
resident: true
trainer:
  max_epochs: 6
  check_val_every_n_epoch: 3
  benchmark: false

runs:
  base: []
  AdamW: [optimizer=adamw]
  higher rate: [optimizer.lr=4e-3]
  SiLU: [generator.activation=silu]
  no attenuation guess: [generator.attenuation_guess=false]
  no unscattered term: [generator.unscattered_term=false]
  L1 on the log: [loss=l1, scale=log]
  wider: ["generator.widths=[48,64,96,128]", "generator.encoder_blocks=[1,2,2,8]"]

simulate: true
jobs: 9
device: cuda
models: []
studies: [learning, accuracy]
study:
  accuracy:
    alternatives: false
results_dir: results/fast_ablations
