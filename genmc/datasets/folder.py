"""A dataset's folder: a manifest that says what it is, and one file for each finished case."""

import json
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from genmc.io.atomic import PARTIAL_PREFIX, atomic_file

FORMAT_VERSION = 1
MANIFEST = "dataset.json"
UNITS = {
    "labels": "(depth, lateral) row of media; depth 0 is the transducer face",
    "media": "(setting, medium, 4) absorption in 1/mm, reduced scattering in 1/mm, g, n",
    "fluence": "(batch, setting, depth, lateral) in 1/mm^2 for each unit of emitted energy",
}


def case_path(folder: Path, number: int) -> Path:
    """Return where a case lies once it is finished."""
    return folder / "cases" / f"{number:07d}.h5"


def finished_cases(folder: Path) -> list[int]:
    """Return the ascending numbers of the finished cases."""
    return sorted(int(path.stem) for path in folder.glob("cases/" + 7 * "[0-9]" + ".h5"))


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return a dataset's manifest, or raise ValueError if it is damaged or from a later release."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        found, _, _ = int(manifest["format_version"]), manifest["cases"], manifest["config"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a GenMC manifest. Restore it, or use another data.path.") from error
    if found > FORMAT_VERSION:
        raise ValueError(
            f"{folder} has format version {found}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade GenMC."
        )
    return manifest


def missing_cases(folder: Path, config: Mapping[str, Any], cases: int) -> list[int]:
    """Return the numbers of the cases that a folder still lacks.

    Raises:
        ValueError: It holds anything but the dataset of this config.
    """
    # Listed first: another shard may start meanwhile, and it writes its manifest before any case.
    occupied = folder.is_file() or any(folder.glob("[!.]*"))
    if not (folder / MANIFEST).exists():
        if occupied:
            raise ValueError(f"{folder} already exists and is not a dataset. Give another data.path.")
        return list(range(cases))
    manifest = read_manifest(folder)
    if changed := list(differences(manifest["config"], json.loads(json.dumps(config)))):
        raise ValueError(
            f"{folder} holds a dataset with other settings: {'; '.join(changed[:4])}. "
            "Give another data.path, or delete that folder."
        )
    missing = sorted(set(range(cases)) - set(finished_cases(folder)))
    if missing and manifest["genmc_version"] != (release := version("genmc")):
        raise ValueError(
            f"{folder} was started by GenMC {manifest['genmc_version']}, whose maps may differ from those of "
            f"{release}. Finish it with that release, or give another data.path."
        )
    return missing


def remove_leftovers(folder: Path, numbers: list[int]) -> None:
    """Delete what a killed run had written of these cases. Other shards may be writing theirs."""
    names = {case_path(folder, number).name for number in numbers}
    for path in folder.glob(f"cases/{PARTIAL_PREFIX}*"):
        if path.name.rpartition("-")[2] in names:
            path.unlink(missing_ok=True)


def start(folder: Path, config: Mapping[str, Any], cases: int) -> None:
    """Write the manifest, unless an earlier run or another shard has."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "genmc_version": version("genmc"),
        "units": UNITS,
        "cases": cases,
        "config": config,
    }
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / MANIFEST).exists():
            with atomic_file(folder / MANIFEST) as partial:
                partial.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def differences(stored: Any, wanted: Any, name: str = "") -> Iterator[str]:
    """Yield a phrase for each value in which two plain configs differ, starting with its dotted name."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in {**stored, **wanted}:
            yield from differences(stored.get(key), wanted.get(key), f"{name}.{key}")
    elif stored != wanted:
        yield f"{name[1:]} is {stored} there and {wanted} here"
