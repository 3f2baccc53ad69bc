"""The kinds of probe, and the presets and files that describe one."""

from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from genmc.io.arrays import parsing
from genmc.optics import Probe
from genmc.optics.checks import build

PROBES: Mapping[str, Callable[..., Probe]] = {"rows": Probe, "fibre_bundle": Probe.fibre_bundle}
_PRESETS = Path(str(files("genmc"))) / "conf" / "probe"


def read_probe(source: str | Path) -> Probe:
    """Return a probe of `conf/probe` by name, or that of a YAML or JSON file with the same keys."""
    path = source if isinstance(source, Path) else _PRESETS / f"{source}.yaml"
    try:
        return build("`probe`", {"kind": "rows", **_probe_keys(path)}, PROBES)
    except TypeError as error:
        raise ValueError(f"{path} has a value of the wrong type ({error}). Write numbers.") from None


def _probe_keys(path: Path) -> dict[str, Any]:
    import yaml

    with parsing(path), path.open("rb") as file:
        keys = dict(yaml.safe_load(file))
    bases = [_probe_keys(_PRESETS / f"{name}.yaml") for name in keys.pop("defaults", []) if name != "_self_"]
    return {name: value for each in (*bases, keys) for name, value in each.items()}
