# Every family, field, pitch and optical range that the shipped model serves. experiment=shipped has its sizes.
defaults:
  - layered
  - _self_
  - override /anatomy@_global_.anatomy: wide

name: wide
anatomies: 15000
settings: 8
optics: mixed
