# @package _global_
# Tubes of sulfates in Intralipid, on the virtual scanner.
studies: [phantom]
results_dir: results/figure3
