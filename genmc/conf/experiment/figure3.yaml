# @package _global_
# Tubes of sulfates in Intralipid, on the virtual scanner.
defaults:
  - override /engine: shallow

studies: [phantom]
results_dir: results/figure3
