# Your own masks: anatomy.folder=masks '+anatomy.roles={0: gel, 1: skin, 2: muscle}'
defaults:
  - layered
  - _self_
  - override /anatomy@_global_.anatomy: masks

name: masks
