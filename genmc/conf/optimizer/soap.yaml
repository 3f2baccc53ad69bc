# Adam in the eigenbasis of each layer's gradients. It suits small networks: its cost grows with width cubed.
name: Soap
lr: 1.5e-3
betas: [0.95, 0.99]
weight_decay: 0.01
refresh_steps: 100
