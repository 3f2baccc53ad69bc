# @package _global_
# The paper's regression baseline: 17.3 M parameters at width 64.
defaults:
  - override /loss: mse

generator:
  name: unet
  width: 64
  norm: instance
