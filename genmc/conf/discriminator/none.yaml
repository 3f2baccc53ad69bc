# Plain regression.
name: none
