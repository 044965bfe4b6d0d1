"""Running this Python in a child process, which can crash or hang without harming QGIS."""

from __future__ import annotations

import os
import subprocess  # nosec B404
import sys
import sysconfig
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import StandwiseError
from ..execution.runtime import check_cancelled

_SECONDS_BETWEEN_LOOKS = 0.2


class NoInterpreter(StandwiseError):
    """Python is embedded here, and has no program of its own that can be started."""


class Ended(NamedTuple):
    status: int | None  # None if it ran out of time
    output: str
    errors: str


def find_interpreter() -> Path:
    """The program of the running Python. Inside QGIS, `sys.executable` is often QGIS itself."""
    executable, versioned = Path(sys.executable), f"python{sysconfig.get_python_version()}"
    candidates = [
        Path(sys.prefix, "python.exe"),
        Path(sys.prefix, "bin", versioned),
        executable.parent / "python",  # macOS bundles: a script that sets Python's home
        executable.parent / "bin" / versioned,  # older macOS bundles
        *([executable] if executable.name.lower().startswith("python") else []),
    ]
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise NoInterpreter("This QGIS has no Python program that Standwise can start.")


def run_python(
    arguments: Sequence[str], first: Sequence[Path] = (), seconds: float = float("inf")
) -> Ended:
    """Run Python on the packages that this process sees. Cancelling the run ends it.

    Parameters
    ----------
    arguments
        What follows the program's name. No shell reads them.
    first
        Folders of packages that come before all others.
    seconds
        After which the child is ended.
    """
    folders = os.pathsep.join(map(str, [*first, *filter(os.path.isabs, sys.path)]))
    deadline = time.monotonic() + seconds
    try:
        child = subprocess.Popen(  # nosec B603
            [find_interpreter(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=sys.prefix,  # Python imports from its working folder, where a user's files may be.
            env=os.environ | {"PYTHONPATH": folders, "PYTHONIOENCODING": "utf-8"},
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise NoInterpreter(f"QGIS's Python program cannot be started: {error}.") from error
    with child:
        try:
            while time.monotonic() < deadline:
                check_cancelled()
                with suppress(subprocess.TimeoutExpired):
                    output, errors = child.communicate(timeout=_SECONDS_BETWEEN_LOOKS)
                    return Ended(child.returncode, output, errors)
        finally:
            child.kill()
        return Ended(None, *child.communicate())
