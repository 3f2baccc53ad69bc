# @package _global_
# The paper's 37 subjects, on the virtual scanner.
defaults:
  - override /engine: shallow

studies: [cohort]
results_dir: results/figure5
