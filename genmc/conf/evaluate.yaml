# Every setting of train.yaml is here too, and reaches each of `runs`.
defaults:
  - _self_
  - train

models: [shipped]  # Model files, or the folders of runs or sweeps.
studies: [fluence_maps, vessel_so2, scores]  # Names under `study`, in the order of their tables.
device: cpu        # Where the models predict.
results_dir: null  # By default a new folder under outputs/.

# A preset makes what it needs. Started again, it goes on where it stopped.
simulate: false  # Make the datasets that are missing.
test_data: null  # Overrides of simulate.py for a test set with this probe. By default, the test part of `data`.
runs: {}         # Models to train first: for each name, its overrides of train.py, or null to leave it out.
seeds: null      # A list trains each of them once for each seed.
jobs: 1          # Runs that train side by side, each in a process.
light_cache: data/light  # Keeps the Monte Carlo maps of simulated scans.

study:
  scores:
    _target_: genmc.studies.image_quality.Scores
  fluence_maps:
    _target_: genmc.studies.image_quality.FluenceMaps
  ablations:
    _target_: genmc.studies.image_quality.Ablations
  learning:
    _target_: genmc.studies.learning.Learning
  optical_tables:
    _target_: genmc.studies.optical_tables.OpticalTables
  accuracy:
    _target_: genmc.studies.accuracy.Accuracy
    alternatives: true  # Beer-Lambert, diffusion, and Monte Carlo given the first model's time.
  vessel_so2:
    _target_: genmc.studies.vessel_so2.VesselSo2
    energies: [1.0, 1.3]  # At 690 and 850 nm.
