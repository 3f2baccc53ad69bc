# The paper's settings. Any other key goes to the optimiser as it is.
name: Adam
lr: 2.0e-4
betas: [0.5, 0.999]
