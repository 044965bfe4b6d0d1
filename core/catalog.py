"""The rows of the tables that feed the dialogs, the help and the docs. Loads nothing heavy."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from inspect import signature
from typing import Any

from .errors import InputError
from .names import listing, match_name

# The ways to bring values from one grid to another, with GDAL's name for each. `auto` averages
# onto a coarser grid and is bilinear otherwise.
RESAMPLINGS = {
    "auto": "",
    "nearest": "near",
    "bilinear": "bilinear",
    "cubic": "cubic",
    "average": "average",
    "majority": "mode",
}
# Of the GeoTIFFs that are written.
COMPRESSIONS = {
    "deflate": "Deflate, which other programs read",
    "zstd": "ZSTD, which is faster",
    "none": "None",
}


@dataclass(frozen=True)
class Setting:
    """An expert setting: the constructor argument `name`, and the parameter NAME in dialogs."""

    name: str
    label: str
    help: str
    default: bool | int | float | str
    minimum: float = 0
    maximum: float = 1
    choices: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # for the choices, in a dialog


@dataclass(frozen=True)
class CatalogEntry:
    """A selector or a learner, imported only when it is used."""

    path: str  # "package.module:Class" within core
    title: str
    summary: str
    settings: tuple[Setting, ...] = ()
    # For learners, how hard the model is to explain; the lower one wins a near tie.
    complexity: int = 0
    # For selectors: the search scores subsets with the learner, passed as `learner`.
    uses_learner: bool = False
    is_slow: bool = False  # many forests or a long search in each fit

    @property
    def description(self) -> str:
        return f"{self.title}. {self.summary}"

    @property
    def words(self) -> str:
        return f"{self.title} (slow)" if self.is_slow else self.title

    def make(self, settings: Mapping[str, Any], seed: int, **arguments: Any) -> Any:
        """A new estimator, with those of `settings` that apply to it."""
        module, name = self.path.split(":")
        own = {s.name: settings[s.name] for s in self.settings if s.name in settings}
        estimator = getattr(import_module(f"{__package__}.{module}"), name)(**own, **arguments)
        if hasattr(estimator, "random_state"):
            estimator.random_state = seed
        return estimator


def require_known(names: Iterable[str], known: Collection[str], what: str) -> None:
    """Refuse a mistyped name, which would otherwise leave the default in force."""
    for name in names:
        if name not in known:
            close = get_close_matches(str(name).lower(), known)
            hint = (
                f"Do you mean {' or '.join(close)}?" if close else f"Choose from: {listing(known)}."
            )
            raise InputError(f"There is no {what} named '{name}'. {hint}")


def require_keywords(
    names: Iterable[str], function: Callable[..., Any], what: str, taken: Collection[str]
) -> None:
    """The same, for the parameters of a function but those that its caller has `taken`."""
    require_known(
        names, [name for name in signature(function).parameters if name not in taken], what
    )


def find_key(table: Iterable[str], key: str, what: str) -> str:
    """The table's own spelling of `key`, or an error that lists the choices."""
    keys = list(table)
    return keys[match_name(key, keys, what)]
