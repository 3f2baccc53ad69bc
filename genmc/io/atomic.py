"""Writing that either finishes or leaves what was there before."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

PARTIAL_PREFIX = ".partial-"
"""Starts the name of anything unfinished. Only a killed process leaves such files behind."""


@contextmanager
def atomic_file(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` once the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        # Without this, a power cut could leave the new name on an empty file.
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: str | Path) -> Iterator[Path]:
    """Yield a temporary folder, whose content appears in `path` once the block succeeds.

    Enter it before any long work: that finds out at once whether `path` can be written.

    Raises:
        ValueError: `path` already holds something, which is never overwritten or mixed with.
    """
    path = Path(path)
    _check_empty(path)
    made = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    # Inside rather than beside, since `path` may be the working directory or a mount point.
    partial = path / f"{PARTIAL_PREFIX}{uuid4().hex[:8]}"
    partial.mkdir()
    try:
        yield partial
        _check_empty(path)
        for entry in list(partial.iterdir()):
            entry.rename(path / entry.name)
    finally:
        shutil.rmtree(partial)
        with suppress(OSError):  # Only the folders that stayed empty go.
            for folder in made:
                folder.rmdir()


def _check_empty(path: Path) -> None:
    if path.is_file() or any(not entry.name.startswith(PARTIAL_PREFIX) for entry in path.glob("*")):
        raise ValueError(f"{path} already exists and is not an empty folder. Choose a new output folder.")
