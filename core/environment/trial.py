"""Whether packages work. They are tried in a child process, since a broken one can crash."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from .children import Ended, run_python
from .packages import PACKAGES, Package

QGIS_MODULES = ("qgis.core", "qgis.gui")
_SCRIPT = Path(__file__).with_name("trial_script.py")
_SECONDS = 300  # a virus scanner makes a first import slow


def find_broken(
    modules: Iterable[str], hosts: Sequence[str] = (), first: Sequence[Path] = ()
) -> dict[Package, str]:
    """Import each package, and have numba compile and run a kernel.

    Parameters
    ----------
    modules
        Keys of `PACKAGES`.
    hosts
        Modules to import first, such as QGIS's: some packages crash only beside their libraries.
    first
        Folders of packages that come before all others.

    Returns
    -------
    dict
        What is wrong with each package that does not work.
    """
    waiting, faults = list(modules), {}
    while waiting:
        ended = run_python([str(_SCRIPT), ",".join(hosts), *waiting], first, _SECONDS)
        # Packages print too.
        lines = (line.partition("standwise-trial ")[2] for line in ended.output.splitlines())
        causes = [json.loads(line) for line in lines if line]
        if hosts and not causes:  # the host itself does not load outside its own program
            hosts = ()
            continue
        causes = causes[1:] if len(causes) > len(waiting) else [*causes[1:], _last_words(ended)]
        for module, cause in zip(waiting, causes, strict=False):
            if cause:
                faults[PACKAGES[module]] = f"broken: {' '.join(cause.split()):.300}"
        del waiting[: len(causes)]
    return faults


def _last_words(ended: Ended) -> str:
    if ended.status is None:
        return f"it does not load within {_SECONDS} seconds"
    return f"it crashes Python, with status {ended.status}. {ended.errors.strip()[-200:]}"
