# Low-noise references from the training families, for choosing between models.
defaults:
  - layered
  - _self_
  - override /anatomy@_global_.anatomy: wide

name: tuning
seed: 1
test_only: true
anatomies: 24
settings: 6
photons: 2e7
batches: 2
optics: skin_types
wavelengths_nm: [690, 850]
storage: float32
