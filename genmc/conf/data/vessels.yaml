# The layered recipe with arteries and veins.
defaults:
  - layered
  - _self_
  - override /anatomy@_global_.anatomy: vessels

name: vessels
