# The surrogate's frozen test set. Never train or tune on it.
defaults:
  - layered
  - _self_
  - override /anatomy@_global_.anatomy: heldout

name: heldout
seed: 2
test_only: true
anatomies: 20
settings: 6
photons: 5e7
batches: 2
optics: skin_types
wavelengths_nm: [690, 850]
storage: float32
