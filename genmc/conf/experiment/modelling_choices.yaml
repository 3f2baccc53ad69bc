# @package _global_
# What each assumption does to a vein's sO2, by skin type and depth.
studies: [modelling_choices]
results_dir: results/modelling_choices
