# The paper's discriminator. Depth 1 judges 16 x 16 pixel patches, as its text says.
# Depth 4 gives a 256 x 256 map 16 x 16 verdicts, as the authors' code does.
name: patchgan
width: 64
depth: 1
