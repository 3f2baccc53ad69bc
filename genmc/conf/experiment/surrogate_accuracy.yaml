# @package _global_
# Any models against exact Monte Carlo on the frozen test set. To choose between models, add data=tuning.
defaults:
  - override /data: heldout

simulate: true
studies: [fluence_maps, accuracy]
