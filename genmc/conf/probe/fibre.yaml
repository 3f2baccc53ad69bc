# A laser through two rectangular fibre outlets. Null keeps the default of genmc.Probe.fibre_bundle.
kind: fibre_bundle
size_mm: null         # Lateral and elevation sides of each outlet.
gap_mm: null          # Between their centres.
tilt_deg: null
divergence_rad: null  # Half-angle of the cone; 0 is collimated.
