name: AdamW
lr: 2.0e-3
betas: [0.9, 0.99]
weight_decay: 0.01
