# @package _global_
# Our values in place of the paper's Tables 2 and 3.
studies: [optical_tables]
results_dir: results/optical_tables
