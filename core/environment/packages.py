"""The Python packages that Standwise needs, and whether they are there."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec


@dataclass(frozen=True)
class Package:
    module: str
    name: str  # as pip knows it
    oldest: str
    purpose: str
    optional: bool = False

    @property
    def requirement(self) -> str:
        return f"{self.name}>={self.oldest}"

    def version(self) -> str:
        """Empty if it is missing, or was bundled without its metadata."""
        from importlib import metadata  # slow enough to be felt as QGIS starts

        try:
            return metadata.version(self.name) or ""
        except metadata.PackageNotFoundError:
            return ""

    def fault(self, load: bool = False) -> str:
        """Empty if all is well. Only a `load` finds a broken package, and that takes time."""
        if find_spec(self.module) is None:
            return "missing"
        if (version := self.version()) and release(version) < release(self.oldest):
            return f"too old: {version}, and {self.oldest} is needed"
        try:
            if load:
                import_module(self.module)
        except Exception as error:  # a clash of binaries raises all sorts
            return f"broken: {' '.join(str(error).split()) or type(error).__name__:.300}"
        return ""


PACKAGES = {
    package.module: package
    for package in (
        Package("numpy", "numpy", "1.24", "everything"),
        Package("threadpoolctl", "threadpoolctl", "3.1", "everything"),
        Package("numba", "numba", "0.60", "predictors, models and maps"),
        Package("pandas", "pandas", "2.0", "plots and tables"),
        Package("charset_normalizer", "charset-normalizer", "2.0", "plots and tables"),
        Package("scipy", "scipy", "1.11", "models and estimates"),
        Package("sklearn", "scikit-learn", "1.6", "selecting and training"),
        Package("matplotlib", "matplotlib", "3.6", "reports"),
        Package("laspy", "laspy", "2.5", "point clouds only", optional=True),
        Package("lazrs", "lazrs", "0.5", "point clouds only", optional=True),
    )
}
POINT_CLOUDS = ("laspy", "lazrs")
# What selecting, validating and reporting need.
MODELLING = ("numpy", "scipy", "pandas", "matplotlib", "sklearn", "numba")


def find_faults(modules: Iterable[str], load: bool = False) -> dict[Package, str]:
    faults = {PACKAGES[module]: PACKAGES[module].fault(load) for module in modules}
    return {package: fault for package, fault in faults.items() if fault}


def missing_packages_message(needs: Iterable[str], load: bool = False) -> str:
    """Empty if everything is there."""
    modules = list(needs)
    modules += ["charset_normalizer"] if "pandas" in modules else []
    faults = find_faults([*modules, "threadpoolctl"] if modules else [], load)
    if not faults:
        return ""
    listed = ", ".join(f"{package.name} ({fault})" for package, fault in faults.items())
    return (
        f"This algorithm needs Python packages that this QGIS lacks: {listed}. Choose Plugins > "
        "Standwise > Install packages, or run 'Check installation' for a command that does it."
    )


def release(version: str) -> tuple[int, ...]:
    """Major and minor number.

    >>> release("1.11.4") > release("1.6rc1")
    True
    """
    return tuple(map(int, re.findall(r"\d+", version)[:2]))
