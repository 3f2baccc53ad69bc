# The paper's models, volume and probe, at few photons. The paper has 5,836 maps at 1e8.
defaults:
  - layered
  - _self_
  - override /anatomy@_global_.anatomy: paper
  - override /probe@_global_.probe: paper

name: paper
domain:
  kind: paper_box
