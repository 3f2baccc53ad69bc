# @package _global_
# The whole pipeline on two simulated cohorts that it was not tuned on. To tune, use a first_seed under 1000.
studies: [oximetry_accuracy]

study:
  oximetry_accuracy:
    _target_: genmc.studies.oximetry_accuracy.OximetryAccuracy
    subjects: 100
    first_seed: 5000
    photons: 5e6
    frames: 16
    compared: 12
    compared_photons: 5e7
    threads: 2
