import os
from pathlib import Path

from matchreel.errors import InvalidInput


def require_writable(folder: Path) -> None:
    """Refuses, before work that can take hours, a folder that can be neither written in nor made."""
    folder = folder.absolute()
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise InvalidInput(f"cannot write under {nearest}: it is a file")
    if not os.access(nearest, os.W_OK):
        raise InvalidInput(f"cannot write under {nearest}: it is read-only")
