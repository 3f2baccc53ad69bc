# Epidermis, dermis, fat and muscle. The other recipes start from these keys.
name: layered
path: data/${.name}
seed: 0
test_only: false        # True keeps every case for testing. Otherwise anatomies are split 8:1:1.
anatomies: 365
settings: 16            # Absorption settings of each anatomy. They share its photons, and each is one map.
photons: 3e5            # For each anatomy and wavelength.
batches: 1              # Independent estimates kept apart. Two let a score allow for their noise.
optics: physiological   # Or skin_types, ranges, mixed.
wavelengths_nm: null    # A list gives one case at each. Null draws one from 650 to 1000 nm for each anatomy.
storage: bfloat16       # Half the size of float32. It rounds by up to 0.4 %, without bias.
domain:
  kind: custom          # The fields of genmc.optics.Domain, where null is no wall; or paper_box.
  depth_mm: null
  lateral_mm: null
  elevation_mm: null
  slice_mm: null
  face_reflectance: null

# These two have no effect on the maps.
workers: 1              # Cases that are simulated at once. More than one keeps a GPU busy.
unfinished: false       # Let training use a dataset that still lacks cases.
