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
jobs: 1          # Runs that train, or simulated subjects that are scanned, side by side.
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
  phantom:
    _target_: genmc.studies.phantom.Phantom
    <<: &scan
      frames: ${scan.frames}
      photons: ${scan.photons}
      reference_photons: ${scan.reference_photons}
      field_mm: ${scan.field_mm}
    q_percent: [25, 80, 100]
  subjects:
    _target_: genmc.studies.subjects.Subjects
    <<: *scan
    skin_types: [IV, V]
    seed: 4000
  cohort:
    _target_: genmc.studies.cohort.Cohort
    <<: *scan
    photons: 5e6
    reference_photons: 1e7
    subjects: {III: 23, IV: 5, V: 9}
    seed: 5000
  modelling_choices:
    _target_: genmc.studies.modelling_choices.ModellingChoices
    <<: *scan
    frames: 8  # Every choice reads the same frames, so their noise cancels.
    photons: 2e7
    reference_photons: 2e7
    depths_mm: [3, 6, 10]
    face_reflectance: 0.5
  user_cohort:
    _target_: genmc.studies.user_cohort.UserCohort
    csv: null
    reference_photons: 2e7  # Null leaves FC-MC out.

# For every study on the virtual scanner.
scan:
  frames: 64
  photons: 5e7            # For the true light at each wavelength.
  reference_photons: 5e7  # For each map of FC-MC.
  field_mm: [25.6, 25.6]  # The paper's, so that its networks can take part.
