# @package _global_
# Fine-tune the shipped model for another probe, and score it: evaluate.py experiment=own_probe probe=fibre.
defaults:
  - override /data: wide
  - override /generator: genmc_fast

data:
  name: own_probe
  anatomies: 1200
  settings: 4
  photons: 2e5
  optics: physiological
  workers: 2
test:
  anatomies: 10
  photons: 6e6
test_data:
  - data=heldout
  - data.name=${data.name}_test
  - data.anatomies=${test.anatomies}
  - data.photons=${test.photons}

init: shipped
generator:
  beam_photons: 2e7
optimizer:
  lr: 4.0e-4
  weight_decay: 0.15
  refresh_steps: 200
loss:
  floor: 1.0e-2  # Few photons leave little but noise below this.
batch_size: 4
onnx: true
trainer:
  max_epochs: 5
  max_time: {minutes: 11}
  limit_val_batches: 32
runs:
  tuned: []

simulate: true
models: []
studies: [learning, fluence_maps, accuracy]
study:
  accuracy:
    alternatives: false
results_dir: results/${data.name}
