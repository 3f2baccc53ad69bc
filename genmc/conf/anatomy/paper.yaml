# The paper's two- and three-layer models. It states neither their shares nor the stand-off.
kind: paper
field_mm: [25.6, 25.6]
pixel_mm: 0.1
max_standoff_mm: 10
contact_share: 0.25
