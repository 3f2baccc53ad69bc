"""Plain torch modules. Importing this package does not load torch; building a network does."""

from genmc.networks.registry import build_generator, register

__all__ = ["build_generator", "register"]
