# @package _global_
# genmc_fast with and without the paper's adversarial loss, in short runs on a CPU.
defaults:
  - quick
  - _self_

trainer:
  max_epochs: 1
  max_time: null
small: [generator=genmc_fast, generator.beam_photons=1e7, optimizer=adamw, optimizer.lr=4e-4, batch_size=1, scale=per_cm2]
runs:
  GenMC: null
  UNet: null
  Pix2Pix: null
  genmc_fast: ["${small}"]
  with PatchGAN: ["${small}", discriminator=patchgan, discriminator.width=16]

models: []
studies: [learning, scores]
results_dir: results/fast_discriminator
