"""QGIS's own widgets, showing choices as words and starting on a suggested value.

Processing makes one of these for a parameter whose metadata name the class. Scripts never load
this module, and a QGIS that ignores the metadata shows the plain widget.
"""

from __future__ import annotations

import time
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingOutputHtml,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFileDestination,
)
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsGui,
    QgsProcessingBatchAlgorithmDialogBase,
    QgsProcessingGui,
    QgsProcessingLayerOutputDestinationWidget,
)
from qgis.PyQt.QtWidgets import QComboBox

from ...core.names import split_names
from .suggestions import suggestion

_OPTIONAL = Qgis.ProcessingParameterFlag.Optional


class Widget(QgsAbstractProcessingParameterWidgetWrapper):
    """Hands the work to QGIS's widget for a stand-in of the parameter."""

    def __new__(cls, parameter: Any, dialog: Any, *_: int, **about: Any) -> Any:
        if hasattr(dialog, "childId"):
            return _modeler_widget(parameter, dialog, about.get("words", ()))
        return super().__new__(cls)

    def __init__(self, parameter: Any, dialog: Any, *_: int, role: str = "", **about: Any) -> None:
        is_batch = isinstance(dialog, QgsProcessingBatchAlgorithmDialogBase)
        kind = QgsProcessingGui.WidgetType
        super().__init__(parameter, kind.Batch if is_batch else kind.Standard)
        if is_batch:
            _mend_batch_reports(dialog)
        elif role and (value := suggestion(role, parameter)) is not None:
            parameter.setGuiDefaultValueOverride(value)
        self._stand_in = self.stand_in(parameter, **about)
        registry = QgsGui.processingGuiRegistry()
        self._native = registry.createParameterWidgetWrapper(self._stand_in, self.type())
        self._native.setDialog(dialog)
        self._native.widgetValueHasChanged.connect(self._changed)

    def stand_in(self, parameter: Any, **_: Any) -> Any:
        """An optional one, since QGIS fills a required one with whatever comes first."""
        copy = parameter.clone()
        copy.setFlags(copy.flags() | _OPTIONAL)
        return copy

    def createWidget(self) -> Any:
        return self._native.createWrappedWidget(self._contexts.processingContext())

    def setWidgetValue(self, value: Any, context: Any) -> None:
        self._native.setParameterValue(value, context)

    def widgetValue(self) -> Any:
        return self._native.parameterValue()

    def setWidgetContext(self, context: Any) -> None:
        super().setWidgetContext(context)
        self._native.setWidgetContext(context)

    def registerProcessingContextGenerator(self, generator: Any) -> None:
        super().registerProcessingContextGenerator(generator)
        self._native.registerProcessingContextGenerator(generator)
        self._contexts = generator

    def postInitialize(self, wrappers: Any) -> None:
        self._native.postInitialize(wrappers)

    def _changed(self, _: Any) -> None:
        self.widgetValueHasChanged.emit(self)


class ChoiceWidget(Widget):
    """Shows the words, and takes and gives the keys."""

    def stand_in(self, parameter: Any, words: Sequence[str] = (), **_: Any) -> Any:
        self._keys = parameter.options()
        copy = QgsProcessingParameterEnum(
            parameter.name(), parameter.description(), words, parameter.allowMultiple()
        )
        copy.setFlags(parameter.flags())
        copy.setHelp(parameter.help())
        return copy

    def setWidgetValue(self, value: Any, context: Any) -> None:
        keys = value if isinstance(value, list) else split_names(str(value or ""))
        positions = [self._keys.index(key) for key in keys if key in self._keys]
        is_list = self._stand_in.allowMultiple()
        super().setWidgetValue(positions if is_list else next(iter(positions), None), context)

    def widgetValue(self) -> Any:
        chosen = super().widgetValue()
        if isinstance(chosen, list):
            return [self._keys[position] for position in chosen]
        return self._keys[chosen] if isinstance(chosen, int) else None


class FileWidget(Widget):
    """A bare name means the file that an output of that name would be."""

    def widgetValue(self) -> Any:
        typed = super().widgetValue()
        if not typed or Path(typed).name != typed:
            return typed
        output = QgsProcessingParameterFileDestination("file")
        widget = QgsProcessingLayerOutputDestinationWidget(output, False)
        widget.setValue(typed)
        return str(widget.value())


def _modeler_widget(parameter: Any, dialog: Any, words: Sequence[str]) -> Any:
    """It must be QGIS's own, to offer the model's inputs. Its list keeps a key behind each text."""
    registry = QgsGui.processingGuiRegistry()
    widget = registry.createModelerParameterWidget(
        dialog.model, dialog.childId, parameter, dialog.context
    )
    widget.setDialog(dialog)
    for box in widget.findChildren(QComboBox) if words else ():
        for key, word in zip(parameter.options(), words, strict=True):
            box.setItemText(box.findData(key), word)
    return widget


def _mend_batch_reports(dialog: Any) -> None:
    """QGIS's own way of listing a batch's reports leaves out their time, and fails."""
    from processing.core.ProcessingResults import resultsList

    owner = weakref.proxy(dialog)

    def list_reports(results: dict[str, Any], row: int) -> None:
        algorithm = owner.algorithm()
        for output in algorithm.outputDefinitions():
            if isinstance(output, QgsProcessingOutputHtml) and (file := results.get(output.name())):
                title = f"{output.description()} [{row}]"
                resultsList.addResult(algorithm.icon(), title, time.localtime(), file)

    dialog.loadHtmlResults = list_reports
