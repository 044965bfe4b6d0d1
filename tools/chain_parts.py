"""What a chain is described with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Input(NamedTuple):
    name: str


class Own(NamedTuple):
    """An input that no step has a parameter for. Unless `required`, it may be left empty."""

    name: str
    label: str
    help: str
    default: Any = None
    kind: str = "text"  # or folder, number or raster
    required: bool = False


class Expression(NamedTuple):
    text: str
    inputs: Sequence[Own] = ()  # that only it uses


class Result(NamedTuple):
    step: str
    output: str


@dataclass(frozen=True)
class Step:
    algorithm: str
    inputs: Sequence[str] = ()  # parameters that the chain asks its user for, under the same names
    values: Mapping[str, Any] = field(default_factory=dict)  # one of the classes above, or a value
    outputs: Mapping[str, str] = field(default_factory=dict)  # the chain's label for each
    name: str = ""  # if the algorithm has several steps
    only_if: str = ""  # an expression


@dataclass(frozen=True)
class Chain:
    title: str
    about: str
    steps: Sequence[Step]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    required: Sequence[str] = ()  # inputs that their steps take as optional


PLOTS = ("PLOTS", "RADIUS", "X_FIELD", "Y_FIELD", "PLOTS_CRS")
DESIGN = ("RESPONSE", "GROUP", "STRATUM", "WEIGHT", "MASK_CLASSES")
MASK = ("MASK", "MASK_CLASSES")
SET = {"PREDICTOR_SET": Result("definepredictors", "OUTPUT")}
