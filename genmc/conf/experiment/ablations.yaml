# @package _global_
# What SPADE, the coordinate layers, the discriminator and beta each buy, in short runs of three seeds.
# The probe is the default one. The paper's puts tiny hot spots on the imaging plane, and short runs score
# little but whether they have found those.
defaults:
  - paper
  - _self_
  - override /engine: builtin
  - override /probe: led

data:
  name: ablations
  anatomies: 100
  settings: 8
  photons: 1e6
  storage: bfloat16
test:
  name: ablations_test
  anatomies: 16
  photons: 1e7

width: 8  # 64 is the paper's.
optimizer:
  lr: 1e-3  # The paper's 2e-4 hardly moves a network in 640 steps.
schedule:
  final_factor: 0.0
trainer:
  max_epochs: 1
  precision: auto
  limit_val_batches: 32
  val_check_interval: 0.5
seeds: [0, 1, 2]
runs:
  Pix2Pix: null
  genmc_fast: null
  No SPADE: ["${runs.GenMC}", generator.spade=false]
  No coordinates: ["${runs.GenMC}", generator.coordinates=false]
  No discriminator: [generator=genmc, "generator.width=${width}", discriminator=none]
  Beta 1: ["${runs.GenMC}", beta=1]
  Beta 100: ["${runs.GenMC}", beta=100]
  # Batch norm as it usually acts in evaluation, which training at batch 1 never sees.
  UNet with running statistics: ["${runs.UNet}", generator.norm=batch]

jobs: 2
studies: [learning, ablations]
results_dir: results/ablations
