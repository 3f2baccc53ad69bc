# Frozen test anatomy: forearm, wrist, neck and finger.
kind: sites
field_mm: [25.6, 25.6]
pixel_mm: 0.1
