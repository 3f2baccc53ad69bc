# The training data of the paper's authors, which they give out on request: a .npz or MATLAB file.
defaults:
  - _self_
  - override /probe@_global_.probe: paper

name: authors
path: data/authors.npz
keys:
  properties: arr_0  # Absorption, reduced scattering and the Grueneisen parameter.
  fluence: arr_1
axes: map depth lateral property  # In the order that NumPy or MATLAB shows.
pixel_mm: 0.1
unit_mm: 1                        # The coefficients are per this length, so 10 for 1/cm.
unpacked: data/unpacked           # A float32 copy for quick reading, 1 MB a map. It can be deleted.
probe: ${probe}
