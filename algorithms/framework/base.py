"""What every algorithm shares: identity, help, the check for packages, and error handling."""

from __future__ import annotations

import html
import inspect
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtGui import QIcon

from ...core.environment.packages import missing_packages_message
from ...core.errors import Cancelled, StandwiseError
from ...core.execution.runtime import Run, running
from .call import Call
from .checking import check_values, explain_refusal
from .declarations import Output, Parameter, Result, tr
from .feedback import ProcessingFeedback
from .manual import manual_url
from .parameters import THREADS
from .results import RESULTS, Results
from .suggestions import remember
from .wording import Label, with_labels

_ICONS = Path(__file__).parents[2] / "icons"


class Section(Enum):
    """The toolbox's groups, numbered in the order of the work."""

    START = "1. Start here"
    PREPARE = "2. Prepare imagery"
    PREDICTORS = "3. Build predictors"
    PLOTS = "4. Field plots"
    MODEL = "5. Select and model"
    MAP = "6. Map and estimate"


class Algorithm(QgsProcessingAlgorithm):
    """An algorithm is named after its module, and its docstring is its help.

    A subclass declares its parameters, and `execute` reads them, calls core and hands back outputs.
    """

    title: ClassVar[str]
    section: ClassVar[Section]
    keywords: ClassVar[str]  # separated by commas
    # Import names of the packages that it needs; see `core.packages`.
    needs: ClassVar[tuple[str, ...]] = ("numpy",)
    # If it has more than twelve inputs: those that stand outside the advanced ones.
    everyday: ClassVar[tuple[str, ...]] = ()
    one_of: ClassVar[tuple[str, ...]] = ()  # optional parameters, of which at least one is needed
    # The algorithms whose work it does. A message may name a parameter that only they have.
    steps: ClassVar[tuple[str, ...]] = ()
    _results: Results | None = None

    def parameters(self) -> Sequence[Parameter | Result]:
        raise NotImplementedError

    def check(self, call: Call) -> None:
        """Refuse values that do not go together. A dialog waits for this, so open no layer."""

    def execute(self, call: Call) -> None:
        raise NotImplementedError

    def createInstance(self) -> Algorithm:
        return type(self)()

    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def displayName(self) -> str:
        return tr(self.title)

    def group(self) -> str:
        return tr(self.section.value)

    def groupId(self) -> str:
        return self.section.name.lower()

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(_ICONS / f"{self.groupId()}.svg")

    def tags(self) -> list[str]:
        return [keyword.strip() for keyword in tr(self.keywords).split(",")]

    def paragraphs(self) -> list[str]:
        return [tr(" ".join(p.split())) for p in inspect.cleandoc(self.__doc__ or "").split("\n\n")]

    def shortDescription(self) -> str:
        return self.paragraphs()[0]

    def shortHelpString(self) -> str:
        """The docstring, then what the choices mean."""
        lines = self.paragraphs()
        for each in self.declared():
            if isinstance(each, Parameter) and each.meanings and not each.advanced:
                lines.append(f"{tr(each.label)}:")
                lines += [f"• {each.explained(key)}" for key in each.meanings]
        return html.escape(with_labels("\n".join(lines), self._labels(), False), quote=False)

    def helpUrl(self) -> str:
        return manual_url(self.name())

    def declared(self) -> list[Parameter | Result]:
        own = self.parameters()
        companions = {
            companion.name: companion
            for each in own
            if isinstance(each, Parameter)
            for companion in each.companions
        }
        return list(map(self._placed, [*own, *companions.values(), *[THREADS] * bool(self.needs)]))

    def _placed(self, declared: Parameter | Result) -> Parameter | Result:
        if isinstance(declared, Output | Result) or not self.everyday:
            return declared
        return declared.but(advanced=declared.name not in self.everyday)

    def initAlgorithm(self, configuration: Any = None) -> None:
        for declared in self.declared():
            if declared.name == "REPORT":  # The results viewer lists reports by this label alone.
                declared = replace(declared, label=f"Report: {self.title}")
            declared.add_to(self)
        labels = self._labels()
        for definition in self.parameterDefinitions():
            definition.setHelp(with_labels(definition.help(), labels, keep_names=False))

    def canExecute(self) -> tuple[bool, str]:
        message = missing_packages_message(self.needs)
        return not message, message

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        call = Call(self, self.declared(), _plain(parameters), context)
        try:
            verdict = super().checkParameterValues(self.as_qgis_takes(call.values), context)
            if verdict[0]:
                self._check(call)
            else:
                explain_refusal(call, self.as_qgis_takes(call.values))
        except StandwiseError as error:
            return False, with_labels(str(error), self._labels())
        return verdict

    def as_qgis_takes(self, values: dict[str, Any]) -> dict[str, Any]:
        """Without any value that is right, but that QGIS's own check would refuse."""
        return values

    def _check(self, call: Call) -> None:
        check_values(call, self.one_of)
        self.check(call)

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        call = Call(self, self.declared(), _plain(parameters), context)
        listener = ProcessingFeedback(feedback or QgsProcessingFeedback(), self._labels())
        try:
            if message := missing_packages_message(self.needs):
                raise StandwiseError(message)
            self._check(call)  # a model's steps come here unchecked
            with running(
                listener,
                threads=call.get("THREADS", 0),
                scheduler=call.get("SCHEDULER", ""),
                compression=call.get("COMPRESSION", Run.compression),
            ):
                self._results = self._into_results(call)
                with call.outputs_together():
                    self.execute(call)
                    if self._results:
                        self._results.gather(call)
                call.prepare_loading()
                self._hand_on(call)
                return call.results
        except Cancelled:
            message = tr("Cancelled. Nothing was written.")
        except MemoryError:
            message = tr("The computer ran out of memory. Use fewer predictors or fewer threads.")
        except StandwiseError as error:
            message = with_labels(str(error), self._labels())
        except Exception:
            if not (message := missing_packages_message(self.needs, load=True)):
                raise
        # QGIS never frees this exception. A traceback would keep every caller's layers open until
        # Python exits, and closing one after `exitQgis` crashes. A bare `raise` adds no traceback.
        try:
            raise QgsProcessingException(message)
        except QgsProcessingException as refusal:
            refusal.__traceback__ = refusal.__context__ = None
            raise

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        """QGIS calls this on the main thread, which a print layout needs."""
        if self._results and not self._results.write_project() and feedback:
            feedback.pushWarning(tr("The results are complete, but their project was not saved."))
        return {}

    def _into_results(self, call: Call) -> Results | None:
        outputs = [each for each in self.declared() if isinstance(each, Output)]
        return Results(call, outputs) if call.get(RESULTS.name, None) else None

    def _labels(self) -> dict[str, Label]:
        labels = {}
        steps = [self.provider().algorithm(name) for name in self.steps] if self.provider() else []
        for owner in (*filter(None, steps), self):
            for each in (each for each in owner.declared() if isinstance(each, Parameter)):
                place = (
                    "advanced" * each.advanced if owner is self else f"in '{owner.displayName()}'"
                )
                words = {key: each.word(key) for key in each.words or ()}
                labels[each.name] = Label(tr(each.label), place, words)
        return labels

    def _hand_on(self, call: Call) -> None:
        used, made = {}, {}
        for each in (each for each in self.declared() if each.role):
            if isinstance(each, Output | Result):
                made[each.role] = call.results.get(each.name)
            elif isinstance(given := call.given(each.name), str | None):
                used[each.role] = given
        remember(used, made)


def _plain(value: Any) -> Any:
    """With Python's own numbers and lists in place of numpy's and pandas's, which QGIS rejects."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
