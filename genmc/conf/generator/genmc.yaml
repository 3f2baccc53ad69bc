# @package _global_
# The paper's generator: 29.9 M parameters at width 64.
defaults:
  - override /discriminator: patchgan

generator:
  name: genmc
  width: 64
  spade: true
  coordinates: true
  norm: instance
