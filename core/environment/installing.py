"""The command that installs packages into the running Python. Standwise never runs it itself.

QGIS and GDAL are compiled against the numpy that came with them and can crash with another, so
every command holds numpy at its present version.
"""

from __future__ import annotations

import json
import shlex
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .packages import PACKAGES, Package

_PIP = ("install", "--upgrade", "--only-binary=:all:")
# conda-forge's own names, where pip's would bring another Qt or nothing.
_CONDA_NAMES = {"matplotlib": "matplotlib-base", "lazrs": "lazrs-python"}


class Advice(NamedTuple):
    where: str
    command: str


def find_host() -> str:
    """How this Python was installed: conda, flatpak, win32, darwin or linux."""
    if Path(sys.prefix, "conda-meta").is_dir():
        return "conda"
    if Path("/.flatpak-info").exists():
        return "flatpak"
    return sys.platform if sys.platform in ("win32", "darwin") else "linux"


def install_advice(packages: Iterable[Package], host: str) -> Advice:
    numpy = PACKAGES["numpy"]
    names = _CONDA_NAMES if host == "conda" else {}
    wanted = [f"{names.get(p.name, p.name)}>={p.oldest}" for p in packages if p != numpy]
    wanted.append(f"numpy=={numpy.version()}" if numpy.version() else numpy.requirement)
    quoted = " ".join(f'"{requirement}"' for requirement in wanted)
    pip = " ".join([*_PIP, *_pip_destination(), quoted])
    if host == "conda":
        return Advice(
            "in a terminal (mamba or micromamba can stand in for conda)",
            f'conda install -p "{sys.prefix}" -c conda-forge --freeze-installed {quoted}',
        )
    if host == "flatpak":
        return Advice("in a terminal", f"flatpak run --command=pip3 org.qgis.qgis {pip}")
    if host == "win32":
        return Advice(
            "in the OSGeo4W Shell, which is beside QGIS in the Start menu", f"python -m pip {pip}"
        )
    if host == "darwin":
        # The bundle's interpreter moves between releases, and sys.executable is QGIS itself.
        arguments = json.dumps([*_PIP, *_pip_destination(), *wanted])
        return Advice(
            "in QGIS, under Plugins > Python Console", f"import pip; pip.main({arguments})"
        )
    python = Path(sys.prefix, "bin", f"python{sysconfig.get_python_version()}")
    return Advice("in a terminal", f"{shlex.quote(str(python))} -m pip {pip}")


def _pip_destination() -> list[str]:
    """The user's own folder, which needs no administrator and leaves QGIS's files alone."""
    if sys.prefix != sys.base_prefix:
        return []
    is_managed = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    return ["--user", "--break-system-packages"] if is_managed else ["--user"]
