# Every training family, on fields and pitches of its own.
kind: wide
