# @package _global_
# Our small physics-informed network, which ships trained. The lists run from 0.4 mm cells to 3.2 mm ones.
defaults:
  - override /loss: unbiased
  - override /optimizer: soap

generator:
  name: genmc_fast
  widths: [32, 64, 96, 128]
  encoder_blocks: [1, 2, 2, 8]
  decoder_blocks: [2, 2, 2]
  head_width: 64
  activation: relu
  slice_mm: 1.0
  beam_photons: 5e7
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
  precision: 32-true  # bfloat16 rounds by more than the model errs.
