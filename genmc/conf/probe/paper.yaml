# The paper's bars as printed: 1.25 mm apart, with 0.7 mm between neighbouring elements.
defaults:
  - led

row_elevations_mm: [-1.325, -0.625, 0.625, 1.325]
