"""The plugin's own version."""

from configparser import ConfigParser
from pathlib import Path


def own_version() -> str:
    metadata = ConfigParser(interpolation=None)
    metadata.read(Path(__file__).parents[2] / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
