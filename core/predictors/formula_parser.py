"""Reads arithmetic on named bands into steps. The text is never handed to Python.

>>> parse("-nir^2 + 1")
(Name(text='nir'), 2.0, '^', 'negate', 1.0, '+')
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from ..errors import InputError
from ..names import listing
from ..records import require

MAX_LENGTH = 1_000
MAX_NESTING = 50
MAX_FORMULAS = 100
_LARGEST = 3e38

# How many arguments each takes.
FUNCTIONS = {"abs": 1, "sqrt": 1, "exp": 1, "ln": 1, "log10": 1, "min": 2, "max": 2, "if": 3}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_PRECEDENCE = {**dict.fromkeys(_COMPARISONS, 1), "+": 2, "-": 2, "*": 3, "/": 3, "^": 4}
ARITY = {**FUNCTIONS, **dict.fromkeys(_PRECEDENCE, 2), "negate": 1}

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NAME = r'[^\W\d]\w*|"[^"]+"'
_WORD = re.compile(rf"{_NUMBER}|{_NAME}|[<>=!]=|\*\*|\S")
_END = ""


@dataclass(frozen=True)
class Name:
    text: str


# In postfix order: a value, or an operation on the latest values.
Step = Name | float | str


@lru_cache(maxsize=256)
def parse(formula: str) -> tuple[Step, ...]:
    require(
        len(formula) <= MAX_LENGTH,
        f"A formula may have {MAX_LENGTH:,} characters, not {len(formula):,}. Shorten it.",
    )
    parser = _Parser(formula)
    parser.expression(0, 0)
    parser.expect(_END, "an operator")
    return tuple(parser.steps)


def names_in(formula: str) -> tuple[str, ...]:
    """The names that a formula uses, in order of first use."""
    return tuple(dict.fromkeys(step.text for step in parse(formula) if isinstance(step, Name)))


def split_formulas(text: str) -> list[tuple[str, str]]:
    """The name and formula of each line, or of each part between semicolons.

    >>> split_formulas("wet = nir / swir1; red * 2")
    [('wet', 'nir / swir1'), ('formula2', 'red * 2')]
    """
    limit = f"Give at most {MAX_FORMULAS} formulas of {MAX_LENGTH:,} characters each."
    require(len(text) <= 2 * MAX_FORMULAS * MAX_LENGTH, limit)
    lines = [line.strip() for line in re.findall(r'(?:"[^"\n]*"|[^;\n])+', text) if line.strip()]
    require(len(lines) <= MAX_FORMULAS, limit)
    formulas = []
    for number, line in enumerate(lines, start=1):
        named = re.match(rf"({_NAME})\s*=(?!=)\s*", line)
        name = named[1].strip('"') if named else f"formula{number}"
        formulas.append((name, line[named.end() :] if named else line))
    return formulas


class _Parser:
    """Precedence climbing."""

    def __init__(self, formula: str) -> None:
        self.steps: list[Step] = []
        self._formula = formula
        words = ["^" if word == "**" else word for word in _WORD.findall(formula)]
        self._unread = [_END, *reversed(words)]

    def expression(self, above: int, depth: int) -> None:
        """Read on for as long as operators have a precedence `above` the given one."""
        require(depth <= MAX_NESTING, f"A formula may be nested {MAX_NESTING} deep. Simplify it.")
        self._operand(depth + 1)
        while _PRECEDENCE.get(self._unread[-1], 0) > above:
            operator = self._unread.pop()
            groups_from_right = operator == "^"
            self.expression(_PRECEDENCE[operator] - groups_from_right, depth + 1)
            self.steps.append(operator)
            if operator in _COMPARISONS and self._unread[-1] in _COMPARISONS:
                raise self._fault("write a < b < c as (a < b) * (b < c)")

    def expect(self, word: str, description: str = "") -> None:
        if self._unread[-1] != word:
            raise self._unexpected(self._unread[-1], description or f"'{word}'")
        self._unread.pop()

    def _operand(self, depth: int) -> None:
        word = self._unread.pop()
        if word in ("+", "-"):
            self.expression(_PRECEDENCE["*"], depth)
            self.steps += ["negate"] if word == "-" else []
        elif word == "(":
            self.expression(0, depth)
            self.expect(")")
        elif re.fullmatch(_NUMBER, word):
            if float(word) > _LARGEST:
                raise self._fault(f"{word} is too large")
            self.steps.append(float(word))
        elif not re.fullmatch(_NAME, word):
            raise self._unexpected(word, "a number, a name or '('")
        elif self._unread[-1] == "(":
            self._call(word.lower(), depth)
        else:
            self.steps.append(Name(word.strip('"')))

    def _call(self, function: str, depth: int) -> None:
        if function not in FUNCTIONS:
            raise self._fault(
                f"there is no function '{function}'. Choose from: {listing(FUNCTIONS)}"
            )
        for opening in "(" + "," * (FUNCTIONS[function] - 1):
            self.expect(opening)
            self.expression(0, depth)
        self.expect(")")
        self.steps.append(function)

    def _unexpected(self, word: str, expected: str) -> InputError:
        found = f"'{word}'" if word else "its end"
        return self._fault(f"{expected} should come before {found}")

    def _fault(self, cause: str) -> InputError:
        return InputError(f"Cannot read the formula '{self._formula}': {cause}.")
