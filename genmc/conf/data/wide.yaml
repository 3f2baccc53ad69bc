# The shipped model's training set: every family, field, pitch and optical range that it serves.
defaults:
  - layered
  - _self_
  - override /anatomy@_global_.anatomy: wide

name: wide
anatomies: 15000
settings: 8
optics: mixed
