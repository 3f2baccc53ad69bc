"""Trained model in, fluence out. The shipped model runs without torch."""

from genmc.surrogate.card import ModelCard
from genmc.surrogate.coverage import Coverage, OutsideCoverageError
from genmc.surrogate.model_file import load_network, save_model
from genmc.surrogate.surrogate import Surrogate

__all__ = ["Coverage", "ModelCard", "OutsideCoverageError", "Surrogate", "load_network", "save_model"]
