"""Arithmetic on other nodes, pixel by pixel: built-in indices and the user's own formulas."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..raster.grid import Grid
from ..records import require
from .formula_parser import ARITY, Name, names_in, parse
from .node import Compute, Node, Tile

_NAN = np.float32(np.nan)


def _keeping_nodata(function: Callable[..., Any]) -> Callable[..., Any]:
    """For operations that would turn NaN into a number."""
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), _NAN, function(a, b))


def _power(base: Any, exponent: Any) -> Any:
    if np.ndim(exponent) == 0 and exponent == 2:
        return base * base
    return _keeping_nodata(np.power)(base, exponent)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "<": _keeping_nodata(np.less),
    "<=": _keeping_nodata(np.less_equal),
    ">": _keeping_nodata(np.greater),
    ">=": _keeping_nodata(np.greater_equal),
    "==": _keeping_nodata(np.equal),
    "!=": _keeping_nodata(np.not_equal),
    "negate": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "log10": np.log10,
    "min": np.minimum,
    "max": np.maximum,
    "if": lambda test, yes, no: np.where(np.isnan(test), _NAN, np.where(test != 0, yes, no)),
}


@dataclass(frozen=True)
class Formula(Node):
    """`text`, whose names stand for `operands` in order of first use. Undefined is nodata."""

    text: str
    operands: tuple[Node, ...]

    def __post_init__(self) -> None:
        require(names_in(self.text), f"The formula '{self.text}' uses no band. Name one in it.")
        require(len(names_in(self.text)) == len(self.operands), "A formula lacks its inputs.")

    @classmethod
    def of(cls, text: str, meaning: Callable[[str], Node]) -> Formula:
        return cls(text, tuple(map(meaning, names_in(text))))

    @property
    def batch(self) -> Hashable:
        return None

    @classmethod
    def prepare(cls, nodes: Sequence[Formula], grid: Grid) -> Compute:
        """One program for all the formulas, so that a term such as nir − red is computed once.

        Each term is dropped after its last use, which keeps the working arrays in the cache.
        """
        terms: dict[Any, int] = {}
        results = [_add_terms(node, terms) for node in nodes]
        last_use = {
            argument: slot
            for term, slot in terms.items()
            if isinstance(term, tuple)
            for argument in term[1:]
            if argument not in results
        }

        def compute(tile: Tile) -> list[Floats]:
            held: dict[int, Any] = {}
            for term, slot in terms.items():
                if isinstance(term, tuple):
                    operation, *arguments = term
                    held[slot] = _OPERATIONS[operation](*(held[a] for a in arguments))
                    for argument in set(arguments):
                        if last_use.get(argument) == slot:
                            del held[argument]
                else:
                    held[slot] = tile.read(term) if isinstance(term, Node) else np.float32(term)
            return [_finite(held[slot]) for slot in results]

        return compute


def evaluate(text: str, meaning: Callable[[str], Any]) -> Any:
    """A formula's value for arrays that are at hand, in their own precision.

    >>> evaluate("2 * x^2", lambda name: np.array([3.0])).tolist()
    [18.0]
    """
    stack: list[Any] = []
    for step in parse(text):
        if isinstance(step, str):
            stack[-ARITY[step] :] = [_OPERATIONS[step](*stack[-ARITY[step] :])]
        else:
            stack.append(meaning(step.text) if isinstance(step, Name) else np.float64(step))
    return stack[0]


def _add_terms(formula: Formula, terms: dict[Any, int]) -> int:
    """Number the formula's new terms, and return its result's number.

    A term is a node, a number, or an operation with the numbers of its arguments.
    """
    operands = dict(zip(names_in(formula.text), formula.operands, strict=True))
    stack: list[int] = []
    for step in parse(formula.text):
        term: Any = operands[step.text] if isinstance(step, Name) else step
        if isinstance(step, str):
            term = (step, *stack[-ARITY[step] :])
            del stack[-ARITY[step] :]
        stack.append(terms.setdefault(term, len(terms)))
    return stack[0]


def _finite(values: Floats) -> Floats:
    infinite = np.isinf(values)
    return np.where(infinite, _NAN, values) if infinite.any() else values
