"""Training of generators, and the only package that imports Lightning."""

from genmc.training.fit import check, train
from genmc.training.run import DivergedError, Run

__all__ = ["DivergedError", "Run", "check", "train"]
