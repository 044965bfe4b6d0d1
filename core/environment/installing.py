"""Installing packages into a folder of our own, which needs no administrator.

pip never removes or replaces anything. Each installation is a new, numbered folder that holds only
what was lacking, and that appears only once its packages have been seen to work.
"""

from __future__ import annotations

import importlib
import json
import re
import secrets
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from pkgutil import iter_modules

from ..errors import StandwiseError
from ..execution.runtime import info, report_progress, stage
from .advice import find_host, numpy_version, requirements
from .children import run_python
from .packages import Package
from .trial import find_broken

_PIP = ("-m", "pip", "install", "--only-binary=:all:", "--no-input", "--no-user", "--retries=2")
# What pip says, and what the user can do about it. The first match counts.
_CURES = {
    r"No module named pip": "This QGIS's Python has no pip. Install the package python3-pip.",
    r"no such option": "This QGIS's pip is older than 22.2. Copy the command, and run it yourself.",
    r"Errno 28|No space left": "The disk is full. Free 1 GB, and try again.",
    r"Retrying \(|SSL|ProxyError|timed out|from versions: none": (
        "The packages cannot be downloaded. Check the internet connection and try again. Behind a "
        "proxy, set HTTPS_PROXY under Settings > Options > System > Environment."
    ),
    r"ResolutionImpossible|No matching distribution": (
        "No release of these packages fits this QGIS's Python and numpy. Use QGIS from "
        "conda-forge, as the manual's page 'Installing' explains."
    ),
}


class InstallError(StandwiseError):
    """Packages could not be installed. Nothing was changed."""


def packages_folder(home: Path) -> Path:
    """Compiled packages suit one Python and one numpy, and an update of QGIS can change both."""
    numpy = ".".join(numpy_version().split(".")[:2])
    python = f"{sysconfig.get_python_version()}-{sysconfig.get_platform()}"
    return home / "standwise-packages" / f"python-{python}-numpy-{numpy}"


def installations(folder: Path) -> list[Path]:
    """The oldest first."""
    return sorted(folder.glob("[0-9][0-9][0-9]"))


def activate(folder: Path) -> None:
    """Make what was installed importable, ahead of the versions that it stands in for."""
    for installed in map(str, installations(folder)):
        if installed not in sys.path:
            sys.path.insert(0, installed)
            importlib.invalidate_caches()


def install(packages: Sequence[Package], folder: Path, hosts: Sequence[str] = ()) -> Path:
    """Download packages, with whatever else they lack, and try them. numpy stays as it is.

    Parameters
    ----------
    packages
        An optional one is left out if it cannot be had.
    folder
        From `packages_folder`. `activate` it afterwards.
    hosts
        See `find_broken`.

    Returns
    -------
    Path
        The new installation.

    Raises
    ------
    InstallError
        With the cause and the way out.
    """
    with stage("Finding the packages", 0, 0.2):
        packages, releases = _resolve(packages)
    draft = folder / f".incomplete-{secrets.token_hex(4)}"
    try:
        draft.mkdir(parents=True)
        for done, release in enumerate(releases):
            label = f"Installing {release.partition('=')[0]}, {done + 1} of {len(releases)}"
            with stage(label, 0.2 + 0.7 * done / len(releases)):
                _pip("--no-deps", "--target", str(draft), release)
        with stage("Trying the packages", 0.9):
            needed = [package.module for package in packages if not package.optional]
            _refuse_broken(find_broken(needed, hosts, [draft]))
            report_progress(1)
        last = max((int(each.name) for each in installations(folder)), default=0)
        return draft.rename(folder / f"{last + 1:03}")
    except OSError as error:
        raise InstallError(
            f"Cannot write to '{folder}': {error.strerror}. Check that the folder is writable and "
            "that the disk has room."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def needs_restart(installed: Path) -> bool:
    """Whether this process has already loaded an older version of something in the installation."""
    return any(module.name in sys.modules for module in iter_modules([str(installed)]))


def _resolve(packages: Sequence[Package]) -> tuple[Sequence[Package], list[str]]:
    """The packages that can be had, and the releases that pip would add for them."""
    try:
        report = _pip("--dry-run", "--quiet", "--report=-", *requirements(packages, find_host()))
    except InstallError:
        needed = [package for package in packages if not package.optional]
        if len(needed) in (0, len(packages)):
            raise
        return _resolve(needed)
    added = (each["metadata"] for each in json.loads(report)["install"])
    # pip does not see a numpy that was bundled without its metadata.
    return packages, [f"{m['name']}=={m['version']}" for m in added if m["name"] != "numpy"]


def _pip(*arguments: str) -> str:
    ended = run_python([*_PIP, "--disable-pip-version-check", *arguments])
    if ended.status == 0:
        return ended.output
    info(ended.errors)
    for sign, cure in _CURES.items():
        if re.search(sign, ended.errors):
            raise InstallError(cure)
    cause = ended.errors.strip().rpartition("\n")[2].rstrip(".")
    raise InstallError(f"pip failed: {cause:.300}. Copy the command, and run it yourself.")


def _refuse_broken(faults: dict[Package, str]) -> None:
    if faults:
        listed = ", ".join(f"{package.name} ({fault})" for package, fault in faults.items())
        raise InstallError(
            f"These packages do not work in this QGIS: {listed}. Use QGIS from conda-forge, as "
            "the manual's page 'Installing' explains."
        )
