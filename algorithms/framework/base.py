"""What every algorithm shares: identity, help, the check for packages, and error handling."""

from __future__ import annotations

import html
import inspect
import re
from collections.abc import Sequence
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
from ...core.execution.runtime import running
from .call import Call
from .declarations import Parameter, Result, tr
from .feedback import ProcessingFeedback
from .manual import manual_url
from .parameters import THREADS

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

    def parameters(self) -> Sequence[Parameter | Result]:
        raise NotImplementedError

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
        """The docstring, then what the choices mean, since a dialog lists only their keys."""
        lines = self.paragraphs()
        for each in self.parameters():
            if isinstance(each, Parameter) and each.meanings and not each.advanced:
                lines.append(f"{tr(each.label)}:")
                lines += [f"• {key}: {tr(meaning)}" for key, meaning in each.meanings.items()]
        return "\n".join(html.escape(line, quote=False) for line in lines)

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
        return [*own, *companions.values(), *([THREADS] if self.needs else [])]

    def initAlgorithm(self, configuration: Any = None) -> None:
        for declared in self.declared():
            declared.add_to(self)

    def canExecute(self) -> tuple[bool, str]:
        message = missing_packages_message(self.needs)
        return not message, message

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        return super().checkParameterValues(_plain(parameters), context)

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        call = Call(self, self.declared(), _plain(parameters), context)
        listener = ProcessingFeedback(feedback or QgsProcessingFeedback())
        try:
            if message := missing_packages_message(self.needs):
                raise StandwiseError(message)
            with running(
                listener, threads=call.get("THREADS", 0), scheduler=call.get("SCHEDULER", "")
            ):
                with call.outputs_together():
                    self.execute(call)
                return call.results
        except Cancelled:
            message = tr("Cancelled. Nothing was written.")
        except MemoryError:
            message = tr("The computer ran out of memory. Use fewer predictors or fewer threads.")
        except StandwiseError as error:
            message = self._with_labels(str(error))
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

    def _with_labels(self, message: str) -> str:
        """Core names a parameter as a script does, but a dialog shows only its label."""
        named = set(re.findall(r"\w+", message))
        labels = [
            f"{each.name} is '{tr(each.label)}'"
            for each in self.declared()
            if each.name in named and each.name != each.label.upper()
        ]
        return f"{message} In the dialog, {'; '.join(labels)}." if labels else message


def _plain(value: Any) -> Any:
    """With Python's own numbers and lists in place of numpy's and pandas's, which QGIS rejects."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
