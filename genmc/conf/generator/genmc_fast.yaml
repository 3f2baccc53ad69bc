# @package _global_
# Our small physics-informed network, which ships trained.
defaults:
  - override /loss: unbiased
  - override /optimizer: adamw

generator:
  name: genmc_fast
  widths: [32, 64, 96, 128]
  encoder_blocks: [1, 1, 2, 4]
  decoder_blocks: [1, 1, 1]
  head_width: 64
  activation: relu
  beam_photons: 1e7
  attenuation_guess: true
  unscattered_term: true

scale: absolute
monitor: tissue_psnr
batch_size: 8
mirror: true
clip_norm: 1.0
schedule:
  warmup: 0.03
  final_factor: 0.0
trainer:
  precision: 32-true
