"""How hot loops are compiled.

numba's disk cache notices changes to a kernel's own file only, so a kernel calls no compiled
function from another file. Where the plugin folder is read-only, numba caches in the user's home.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast
from weakref import WeakSet

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache

from .runtime import current_run, restart_forecasts

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
# Sums may be reordered, so they vectorise; NaN and infinity keep their meaning.
_REORDERED = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, to run without the GIL, and keep it on disk."""
    return _cached(function)


def fast_kernel(function: Function) -> Function:
    """A `kernel` whose floating-point arithmetic may be reordered."""
    return _cached(function, fastmath=_REORDERED)


def _cached(function: Function, **options: Any) -> Function:
    # Cached code imports its module by name, so a renamed plugin folder needs caches of its own.
    if (folder := function.__module__.partition(".")[0]) != "standwise":
        function.__qualname__ += f".{folder}"
    compiled = njit(function, **_OPTIONS, **options)
    with suppress(RuntimeError):  # not even the home is writable, as in some containers
        compiled._cache = _DispensableCache(function)
    return cast(Function, compiled)


class _DispensableCache(FunctionCache):
    """A file that a crash or a full disk has damaged costs a compilation, and nothing else."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def inline(function: Function) -> Function:
    """A named step of a kernel, compiled into its caller at no cost."""
    return cast(Function, njit(function, inline="always", **_OPTIONS))


class _CompileNotice(event.Listener):
    """Explains the pause, once a run."""

    def __init__(self) -> None:
        self._told: WeakSet[object] = WeakSet()

    def on_start(self, _: object) -> None:
        feedback = current_run().feedback
        if feedback not in self._told:
            self._told.add(feedback)
            feedback.info("Compiling for this computer. This happens once and takes some seconds.")

    def on_end(self, _: object) -> None:
        restart_forecasts()


event.register("numba:compile", _CompileNotice())
