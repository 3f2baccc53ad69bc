# Epidermis, dermis, fat and muscle under a rough, tilted or curved surface.
kind: limbs
field_mm: [25.6, 25.6]  # Depth and width.
pixel_mm: 0.1
max_standoff_mm: 12
contact_share: 0.2      # Of the anatomies touch the probe, wholly or in part.
max_vessels: 0
