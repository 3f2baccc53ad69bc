# The built-in engine for targets within about 10 mm of the skin. It spends less on deep light, so it is twice
# as fast for each photon. No setting biases the result.
defaults:
  - builtin
  - _self_

splitting: 0.25
roulette_weight: 0.5
