"""A trained model: all that mapping needs, as plain data. It holds no plot coordinates."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..learners.fitted.base import Fitted
from ..names import name_key
from ..records import require
from ..tables.parts import scaled_to
from .applicability import Domain
from .intervals import IntervalCalibration
from .spatial_term import SpatialTerm

_LONGEST_TEXT = 1_000
_STEPS_A_RANGE = 50
MAX_RESPONSES = 32


@dataclass(frozen=True)
class Variable:
    """A predictor, as the training plots had it."""

    name: str
    lowest: float
    highest: float
    typical: float  # the median size of its values other than 0
    recipe: str | None = None  # its fitted settings (`Node.recipe`); None if they are not known

    def __post_init__(self) -> None:
        _require_text(self.name)
        require(self.lowest <= self.highest and self.typical >= 0, "a range is out of order")

    @classmethod
    def of(cls, name: str, values: Floats, recipe: str | None = None) -> Variable:
        """The figures are rounded, the range outwards: an exact one would single out a plot."""
        sizes = np.abs(values[values != 0])
        typical = float(f"{np.median(sizes):.3g}") if sizes.size else 0.0
        lowest, highest = float(values.min()), float(values.max())
        if highest > lowest:
            step = 2.0 ** math.floor(math.log2((highest - lowest) / _STEPS_A_RANGE))
            lowest, highest = step * math.floor(lowest / step), step * math.ceil(highest / step)
        return cls(name, lowest, highest, typical, recipe)


@dataclass(frozen=True)
class Provenance:
    """How the model was made, and how it scored on held-out plots."""

    method: str
    plots: int
    validation: str
    r2: float | None  # None if the tested plots do not define it
    rmse: float
    cell_size: float | None = None  # of the predictor set, in metres

    def __post_init__(self) -> None:
        _require_text(self.method)
        _require_text(self.validation)


@dataclass(frozen=True, eq=False)
class Model:
    response: str
    variables: tuple[Variable, ...]
    fitted: Fitted
    floor: float | None  # 0 for a response that is never negative
    errors: IntervalCalibration
    domain: Domain
    provenance: Provenance
    recipe: str = ""  # how its predictors are computed from any scene; see `portable`
    spatial: SpatialTerm | None = None
    more: tuple[Model, ...] = ()  # of further responses
    is_part: bool = False  # of the first response: such models are scaled to add up to that

    def __post_init__(self) -> None:
        _require_text(self.response)
        require(
            len(self.variables) == self.fitted.n_predictors == self.domain.plots.shape[1],
            "its parts disagree on the number of predictors",
        )
        require(
            not self.spatial or self.spatial.witnessed.shape[1] == len(self.variables),
            "its spatial term has other predictors",
        )
        require(len(set(self.names)) == len(self.names), "two predictors have one name")
        responses = {name_key(each.response) for each in self.responses}
        require(
            len(self.more) < len(responses) <= MAX_RESPONSES and not any(m.more for m in self.more),
            "its responses are too many, or have one name",
        )

    @property
    def responses(self) -> tuple[Model, ...]:
        return self, *self.more

    @property
    def inputs(self) -> tuple[Variable, ...]:
        """The predictors of all the responses, each once; this one's come first."""
        found: dict[str, Variable] = {}
        for variable in (variable for each in self.responses for variable in each.variables):
            found.setdefault(variable.name, variable)
        return tuple(found.values())

    @property
    def input_names(self) -> list[str]:
        return [variable.name for variable in self.inputs]

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def fingerprint(self) -> str:
        """The same for a model in memory and in its file, and another for any other training."""
        told = repr((self.response, self.names, self.provenance.method)).encode()
        told += b"spatial" if self.spatial else b""  # without its term, it makes another map
        digest = hashlib.sha256(told + self.errors.quantiles.astype("<f8").tobytes())
        return f"m{digest.hexdigest()[:11]}"

    def predict(self, X: Floats, term: Floats | float = 0.0) -> Floats:
        """`X` has finite values, and a column for each of `names`. `term` is the spatial one."""
        return self._floored(self.fitted.predict(X) + term)

    def predict_all(self, X: Floats, terms: Sequence[Floats | float] = ()) -> list[Floats]:
        """Each of `responses`. `X` has a column for each of `inputs`."""
        columns = {name: column for column, name in enumerate(self.input_names)}
        first, *others = terms or [0.0] * len(self.responses)
        values = [self.predict(X[:, : len(self.variables)], first)]
        for each, term in zip(self.more, others, strict=True):
            values.append(each.predict(X[:, [columns[name] for name in each.names]], term))
        parts = [index for index, each in enumerate(self.more, 1) if each.is_part]
        scaled = scaled_to(values[0], [values[index] for index in parts]) if parts else []
        for index, part in zip(parts, scaled, strict=True):
            values[index] = part
        return values

    def interval(self, predicted: Floats, coverage: float) -> tuple[Floats, Floats]:
        """The bounds that hold the share `coverage` of true values, around each prediction."""
        lower, upper = self.errors.bounds(predicted, coverage)
        return self._floored(lower), upper

    def _floored(self, values: Floats) -> Floats:
        return values if self.floor is None else np.maximum(values, self.floor)


def _require_text(text: str) -> None:
    is_unicode = text.encode(errors="replace").decode() == text
    require(
        is_unicode and name_key(text) and len(text) <= _LONGEST_TEXT,
        f"the name {text!a:.40} is blank, garbled or longer than {_LONGEST_TEXT:,} letters",
    )
