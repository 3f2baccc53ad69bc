# LED bars. Null keeps the default of genmc.Probe, which describes each key.
kind: rows
emitters_per_row: null
pitch_mm: null
row_elevations_mm: null  # Each row's signed distance from the imaging plane, so [-3, 3] is a gap of 6 mm.
tilt_deg: null
beam: null
divergence_rad: null
emitter_size_mm: null
