# @package _global_
# The paper's protocol as far as it is published, to its Table 1 and Figure 2. It takes days on a GPU.
defaults:
  - override /data: paper
  - override /engine: mcx

data:
  name: paper_full
  anatomies: 5836
  settings: 1
  photons: 1e8
  storage: float32
test:
  name: sites_full
  anatomies: 64
  photons: 1e8
test_data:
  - data=sites
  - data.name=${test.name}
  - data.anatomies=${test.anatomies}
  - data.photons=${test.photons}

width: 64
scale: relative
trainer:
  precision: 32-true
runs:
  GenMC: [generator=genmc, "generator.width=${width}", "discriminator.width=${width}"]
  UNet: [generator=unet, "generator.width=${width}"]
  Pix2Pix: [generator=pix2pix, "generator.width=${width}", "discriminator.width=${width}"]
  genmc_fast: [generator=genmc_fast, generator.slice_mm=0.1, scale=absolute, trainer.precision=32-true]

simulate: true
models: []  # The shipped model serves another probe and volume.
studies: [learning, fluence_maps, scores]
results_dir: results/paper
