# Each mask under a folder in turn, cut or continued to this field.
kind: masks
field_mm: [25.6, 25.6]
pixel_mm: 0.1
folder: data/my_masks
roles: {}       # The role of each label: '+anatomy.roles={0: gel, 1: skin, 2: muscle}'
skin_layers: 2  # 2 adds an epidermis, 1 averages it into the skin, 0 takes the mask as drawn.
layout:         # What the files do not say themselves.
  pixel_mm: null
  axes: null    # Such as "'lateral,depth'", with frame for a volume's slices.
  key: null
  frame: null   # One slice of each volume, in place of a random one.
  crop: null
  top_mm: null
