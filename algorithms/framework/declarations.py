"""What an algorithm declares: parameters, outputs and results."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)
from qgis.PyQt.QtCore import QCoreApplication

from .wording import in_words

CONTEXT = "Standwise"  # of translations


def tr(text: str) -> str:
    return QCoreApplication.translate(CONTEXT, text)


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    help: str
    define: Callable[..., Any]  # from the name and label to a QGIS definition
    read: Callable[..., Any]  # from the `Call` and the name to the value for core
    unset: Any = None  # the value when it is left empty
    optional: bool = False
    advanced: bool = False
    meanings: Mapping[str, str] | None = None  # of its choices, for the help
    words: Mapping[str, str] | None = None  # that a dialog shows for its choices' keys
    role: str = ""  # by which a dialog suggests its value, or a later one its result
    decimals: int = 0  # that a dialog's spin box keeps, if not QGIS's six
    suggested: Any = None  # what a dialog starts with, though it is no default
    companions: tuple[Parameter, ...] = ()  # that say how to read it, wherever it is declared

    def add_to(self, algorithm: QgsProcessingAlgorithm) -> None:
        definition = self.define(self.name, tr(self.label))
        definition.setHelp(" ".join(self.help_sentences()))
        if self.suggested is not None:
            definition.setGuiDefaultValueOverride(self.suggested)
        if widget := self._widget(definition):
            definition.setMetadata({"widget_wrapper": widget})
        if self.optional:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Optional)
        if self.advanced:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
        algorithm.addParameter(definition)

    def _widget(self, definition: Any) -> dict[str, Any]:
        """See `widgets`."""
        about: dict[str, Any] = {"role": self.role}
        if definition.type() == "enum":
            words = list(map(self.word, definition.options()))
            return {"class": f"{__package__}.widgets.ChoiceWidget", "words": words, **about}
        if definition.type() == "file":
            return {"class": f"{__package__}.widgets.FileWidget", **about}
        if self.role and not definition.isDestination():
            return {"class": f"{__package__}.widgets.Widget", **about}
        return {"decimals": self.decimals} if self.decimals else {}

    def word(self, key: str) -> str:
        return tr((self.words or {}).get(key) or in_words(key))

    def help_sentences(self) -> list[str]:
        """The dialog's help panel explains everyday choices. An advanced one explains its own."""
        meanings = self.meanings if self.meanings and self.advanced else {}
        return [
            tr(self.help),
            *(f"{self.explained(key).rstrip('.')}." for key in meanings),
        ]

    def explained(self, key: str) -> str:
        """A choice's words and its meaning, which may itself begin with them."""
        word, meaning = self.word(key), tr((self.meanings or {}).get(key, ""))
        return meaning if meaning.startswith(word) else f"{word}: {meaning}".removesuffix(": ")

    def but(self, **changes: Any) -> Parameter:
        """A shared parameter, with another label, help or flag."""
        return replace(self, **changes)


@dataclass(frozen=True)
class Result:
    """A text or a number for the next step of a model. Set it with `call.results[name]`."""

    name: str
    label: str
    is_number: bool = False
    role: str = ""

    def add_to(self, algorithm: QgsProcessingAlgorithm) -> None:
        output = QgsProcessingOutputNumber if self.is_number else QgsProcessingOutputString
        algorithm.addOutput(output(self.name, tr(self.label)))


@dataclass(frozen=True)
class Output(Parameter):
    """An optional one reads as None when it is skipped."""

    made_by_default: bool = False  # for an optional one: a dialog asks for it unless told not to

    def add_to(self, algorithm: QgsProcessingAlgorithm) -> None:
        made = self.made_by_default or not self.optional
        Parameter.add_to(self.but(define=partial(self.define, createByDefault=made)), algorithm)
