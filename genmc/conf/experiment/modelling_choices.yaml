# @package _global_
# What each assumption does to a vein's sO2, by skin type and depth.
defaults:
  - override /engine: shallow

studies: [modelling_choices]
results_dir: results/modelling_choices
