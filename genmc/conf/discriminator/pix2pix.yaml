# The PatchGAN of Isola et al. (2017), which judges 70 x 70 pixel patches.
name: pix2pix
width: 64
depth: 3
