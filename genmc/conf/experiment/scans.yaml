# @package _global_
# Figures 3 to 5 and the modelling choices, in one command.
defaults:
  - override /engine: shallow

studies: [phantom, subjects, cohort, modelling_choices]
results_dir: results/scans
