"""Label maps with roles: from skin lines and masks, or drawn at random."""

from genmc.anatomy.model import Anatomy
from genmc.anatomy.skin import LABELS, Layers, from_mask, from_skin_line, pixel_centres
from genmc.optics.recipes import Change, Role

__all__ = ["LABELS", "Anatomy", "Change", "Layers", "Role", "from_mask", "from_skin_line", "pixel_centres"]
