defaults:
  - layered

max_vessels: 8
