import platform
from configparser import ConfigParser
from pathlib import Path

from qgis.core import Qgis
from qgis.PyQt.QtCore import QT_VERSION_STR

from ..core.environment.packages import PACKAGES, Package, find_faults
from ..core.execution.runtime import info, warn
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.reports import REPORT


class CheckInstallation(Algorithm):
    """Checks the Python packages that Standwise needs, and says how to install any it lacks.

    Each package is loaded and a small kernel is compiled, in a separate process, so a broken
    package shows and cannot crash QGIS. The command is written for this computer, and keeps the
    numpy that came with QGIS. Nothing is installed or changed.
    """

    title = "Check installation"
    section = Section.START
    keywords = "install, dependencies, packages, versions, pip, missing, scikit-learn, numba"
    needs = ()

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            REPORT,
            p.Result("MISSING", "Packages that are missing, too old or broken"),
            p.Result("COMMAND", "Command that installs them"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.environment.advice import find_host, install_advice
        from ..core.report.installation import write_installation_report

        faults = _faults()
        versions = _host_versions() | {
            package.name: f"{faults[package]} (for {package.purpose})"
            if package in faults
            else package.version() or "present"
            for package in PACKAGES.values()
        }
        is_curable = faults and PACKAGES["numpy"] not in faults
        instruction, command = install_advice(faults, find_host()) if is_curable else ("", "")
        verdict = _verdict(list(faults), instruction)
        for name, version in versions.items():
            info(f"{name}: {version}")
        (warn if faults else info)(f"{verdict}\n{command}".strip())
        call.results.update(MISSING=";".join(package.name for package in faults), COMMAND=command)
        if call["REPORT"]:
            write_installation_report(call["REPORT"], verdict, command, versions)


def _faults() -> dict[Package, str]:
    from ..core.environment.children import NoInterpreter
    from ..core.environment.trial import QGIS_MODULES, find_broken

    faults = find_faults(PACKAGES)
    present = [module for module, package in PACKAGES.items() if package not in faults]
    try:
        return faults | find_broken(present, QGIS_MODULES)
    except NoInterpreter as error:
        warn(f"{error} The packages were found, but not tried.")
        return faults


def _verdict(lacking: list[Package], instruction: str) -> str:
    if not lacking:
        return "Standwise is ready."
    if PACKAGES["numpy"] in lacking:
        return "This QGIS has no usable numpy. Install a current QGIS, then check again."
    if all(package.optional for package in lacking):
        names = ", ".join(f"{package.name} ({package.purpose})" for package in lacking)
        return f"Standwise is ready. Optional packages are lacking: {names}. {instruction}"
    return f"Standwise needs {', '.join(package.name for package in lacking)}. {instruction}"


def _host_versions() -> dict[str, str]:
    from ..core.raster import gdal

    plugin = ConfigParser()
    plugin.read(Path(__file__).parents[1] / "metadata.txt", encoding="utf-8")
    return {
        "Standwise": plugin["general"]["version"],
        "QGIS": Qgis.version(),
        "Qt": QT_VERSION_STR,
        "GDAL": gdal.__version__,
        "Python": platform.python_version(),
        "System": f"{platform.system()} {platform.release()}, {platform.machine()}",
    }
