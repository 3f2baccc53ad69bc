# @package _global_
# The paper's adversarial baseline: 54.4 M parameters at width 64.
defaults:
  - override /discriminator: pix2pix

generator:
  name: pix2pix
  width: 64
  norm: instance
