# conda env create -f environment.yml
# Conda supplies Python alone: the dependencies are listed once, in pyproject.toml.
name: genmc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - --editable .[dev]
