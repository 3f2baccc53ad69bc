# The test set of Table 1: four simulated sites of 16 anatomies, in the paper's volume. Never train on it.
defaults:
  - layered
  - _self_
  - override /anatomy@_global_.anatomy: sites
  - override /probe@_global_.probe: paper

name: sites
seed: 3
test_only: true
anatomies: 64
settings: 4
photons: 2e7
batches: 2
storage: float32
domain:
  kind: paper_box
