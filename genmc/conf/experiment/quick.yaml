# @package _global_
# The whole chain at a small scale, as `make run` calls it. Minutes of training show the chain, not the networks.
defaults:
  - override /data: vessels

data:
  name: quick
  anatomies: 120
  settings: 8
  photons: 2e5
test:
  anatomies: 4
  photons: 4e6
test_data:
  - data=vessels
  - data.name=${data.name}_test
  - data.seed=7
  - data.test_only=true
  - data.anatomies=${test.anatomies}
  - data.photons=${test.photons}
  - data.settings=6
  - data.optics=skin_types
  - data.wavelengths_nm=[690,850]
  - data.batches=2

width: 8
trainer:
  max_epochs: 1
  max_time: {seconds: 70}  # For each run, so that a slow machine finishes too.
  limit_val_batches: 16
runs:
  GenMC: [generator=genmc, "generator.width=${width}", "discriminator.width=${width}"]
  UNet: [generator=unet, "generator.width=${width}"]
  Pix2Pix: [generator=pix2pix, "generator.width=${width}", "discriminator.width=${width}"]
  genmc_fast: [generator=genmc_fast]

simulate: true
studies: [learning, fluence_maps, vessel_so2, scores]
results_dir: results/quick
