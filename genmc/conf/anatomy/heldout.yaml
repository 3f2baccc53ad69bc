# Frozen test anatomy, on fields and pitches of its own.
kind: heldout
