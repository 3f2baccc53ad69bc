# @package _global_
# A type IV and a type V subject, on the virtual scanner.
defaults:
  - override /engine: shallow

studies: [subjects]
results_dir: results/figure4
