"""What a model file says about its network."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from genmc.networks.scales import check_scale
from genmc.optics import Domain, Probe
from genmc.surrogate.coverage import Coverage


@dataclass(frozen=True)
class ModelCard:
    """All that is needed to rebuild a network and to read its output.

    Attributes:
        generator: The plain name under which the network is registered.
        settings: Its constructor's arguments.
        scale: The scale of its output. With "relative", each map is over its own maximum.
        probe: The light source of its training data.
        domain: The walls and slice of its training data.
        coverage: The fields and tissues that it serves.
        provenance: How it was trained, for people to read.
    """

    generator: str
    settings: Mapping[str, Any]
    scale: str
    probe: Probe
    domain: Domain
    coverage: Coverage
    provenance: Mapping[str, Any]

    def __post_init__(self) -> None:
        check_scale(self.scale)

    def to_json(self) -> str:
        """Return the card as text."""
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "ModelCard":
        """Undo `to_json`."""
        fields = json.loads(text)
        ranges = {name: (low, high) for name, (low, high) in fields["coverage"]["ranges"].items()}
        parts = {
            "probe": Probe(**fields["probe"]),
            "domain": Domain(**fields["domain"]),
            "coverage": Coverage(ranges),
        }
        return cls(**fields | parts)
