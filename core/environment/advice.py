"""What to ask pip for, and the command that a user can type to install packages.

QGIS and GDAL are compiled against the numpy that came with them and can crash with another, so
every command holds numpy at its present version.
"""

from __future__ import annotations

import json
import platform
import shlex
import sys
import sysconfig
from collections.abc import Collection, Iterable
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from .packages import PACKAGES, Package, release

_PIP = ("install", "--upgrade", "--only-binary=:all:")
# conda-forge's own names, where pip's would bring another Qt or nothing.
_CONDA_NAMES = {"matplotlib": "matplotlib-base", "lazrs": "lazrs-python"}

# These wheels lack a C++ runtime of their own, and can crash on the older one of a Windows QGIS.
_WINDOWS_LLVMLITE = "llvmlite!=0.44.*,!=0.45.0"
# numba's last wheel for Intel Macs, 0.62, refuses this numpy and later ones.
_TOO_NEW_FOR_INTEL_MACS = (2, 4)


class Advice(NamedTuple):
    instruction: str  # what to do with the command
    command: str


def find_host() -> str:
    """How this Python was installed: conda, flatpak, win32, darwin or linux."""
    if Path(sys.prefix, "conda-meta").is_dir():
        return "conda"
    if Path("/.flatpak-info").exists():
        return "flatpak"
    return sys.platform if sys.platform in ("win32", "darwin") else "linux"


def numpy_version() -> str:
    """From numpy itself, which a bundle may hold without its metadata."""
    return import_module("numpy").__version__ if find_spec("numpy") else "0"


def requirements(packages: Iterable[Package], host: str) -> list[str]:
    """What to install for `packages`, with numpy held."""
    wanted = [package.requirement for package in packages if package.module != "numpy"]
    if host == "win32" and PACKAGES["numba"].requirement in wanted:
        wanted.append(_WINDOWS_LLVMLITE)
    return [*wanted, f"numpy=={numpy_version()}"]


def is_installable(packages: Collection[Package], host: str) -> bool:
    """False where it is known that no release fits this QGIS."""
    is_intel_mac = host == "darwin" and platform.machine() == "x86_64"
    is_too_new = release(numpy_version()) >= _TOO_NEW_FOR_INTEL_MACS
    return not (is_intel_mac and is_too_new and PACKAGES["numba"] in packages)


def install_advice(packages: Collection[Package], host: str) -> Advice:
    """The command that installs `packages` on a host, as `find_host` names it."""
    if not is_installable(packages, host):
        names = " ".join(_CONDA_NAMES.get(p.name, p.name) for p in PACKAGES.values())
        return Advice(
            "On an Intel Mac, no release of numba fits this QGIS. Use QGIS from conda-forge: "
            "install Miniforge, run this command in a terminal, and start that QGIS with "
            "'conda run -n qgis qgis'.",
            f"conda create -n qgis -c conda-forge qgis {names}",
        )
    where, command = _command(packages, host)
    return Advice(f"Run this command {where}, then restart QGIS.", command)


def _command(packages: Iterable[Package], host: str) -> tuple[str, str]:
    if host == "conda":
        packages = [replace(p, name=_CONDA_NAMES.get(p.name, p.name)) for p in packages]
    wanted = requirements(packages, host)
    quoted = " ".join(f'"{requirement}"' for requirement in wanted)
    pip = " ".join([*_PIP, *_pip_destination(), quoted])
    if host == "conda":
        return (
            "in a terminal (mamba or micromamba can stand in for conda)",
            f'conda install -p "{sys.prefix}" -c conda-forge --freeze-installed {quoted}',
        )
    if host == "flatpak":
        return "in a terminal", f"flatpak run --command=pip3 org.qgis.qgis {pip}"
    if host == "win32":
        where = "in the OSGeo4W Shell, which is beside QGIS in the Start menu"
        return where, f"python -m pip {pip}"
    if host == "darwin":
        # The bundle's interpreter moves between releases, and sys.executable is QGIS itself.
        arguments = json.dumps([*_PIP, *_pip_destination(), *wanted])
        return "in QGIS, under Plugins > Python Console", f"import pip; pip.main({arguments})"
    python = Path(sys.prefix, "bin", f"python{sysconfig.get_python_version()}")
    return "in a terminal", f"{shlex.quote(str(python))} -m pip {pip}"


def _pip_destination() -> list[str]:
    """The user's own folder, which needs no administrator and leaves QGIS's files alone."""
    if sys.prefix != sys.base_prefix:
        return []
    is_managed = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    return ["--user", "--break-system-packages"] if is_managed else ["--user"]
