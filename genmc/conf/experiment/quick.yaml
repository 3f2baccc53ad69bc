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
  max_epochs: 2
  max_time: {seconds: 55}  # For each run, so that a slow machine finishes too.
  limit_val_batches: 16
  val_check_interval: 0.5
schedule:
  warmup: 0.03
  final_factor: 0.0
hurried: [optimizer.lr=3e-3, "generator.width=${width}"]  # The paper's rate needs far more steps.
runs:
  GenMC: [generator=genmc, "${hurried}", "discriminator.width=${width}"]
  UNet: [generator=unet, "${hurried}"]
  Pix2Pix: [generator=pix2pix, "${hurried}", "discriminator.width=${width}"]
  genmc_fast: [generator=genmc_fast, generator.beam_photons=1e7, optimizer=adamw, optimizer.lr=4e-4, batch_size=1]

simulate: true
studies: [learning, fluence_maps, vessel_so2, scores]
results_dir: results/quick
