# @package _global_
# Table 1 and Figure 2, within two hours on two cores: the paper's losses, optimiser and split, with fewer
# maps, photons, channels and epochs.
defaults:
  - paper
  - _self_
  - override /engine: builtin

data:
  name: paper_cpu
  anatomies: 200
  settings: 16
  photons: 3e6
  storage: bfloat16
test:
  name: sites
  photons: 2e7

width: 16
trainer:
  max_epochs: 2
  precision: auto
jobs: 2
results_dir: results/paper_cpu
