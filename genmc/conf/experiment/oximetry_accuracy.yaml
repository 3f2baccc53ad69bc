# @package _global_
# The whole pipeline on simulated cohorts that it was not tuned on. To tune, use a first_seed under 1000.
defaults:
  - override /engine: shallow

studies: [oximetry_accuracy, oximetry_fc_mc]
jobs: 2

study:
  oximetry_accuracy:
    _target_: genmc.studies.oximetry_accuracy.OximetryAccuracy
    subjects: {narrow: 100, wide: 100, layered: 30}
    noise: {narrow: 5.7, wide: 4.0, layered: 4.7}  # For a median SNR of 20 dB in each.
    first_seed: 10000
    photons: 5e6
    frames: 16
  oximetry_fc_mc:
    _target_: genmc.studies.oximetry_accuracy.BesideMonteCarlo
    subjects: {narrow: 12}
    noise: ${..oximetry_accuracy.noise}
    first_seed: ${..oximetry_accuracy.first_seed}
    photons: ${..oximetry_accuracy.photons}
    frames: ${..oximetry_accuracy.frames}
    compared_photons: 5e7
