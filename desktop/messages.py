"""Standwise's one place on the message bar."""

from __future__ import annotations

import html
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from qgis.core import Qgis, QgsTask
from qgis.gui import QgsMessageBar, QgsMessageBarItem
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QMessageBox, QProgressBar, QPushButton

from ..algorithms.framework.declarations import tr

Level = Qgis.MessageLevel
_LETTERS_IN_A_LINE = 90


class Messages:
    """Each message replaces the last, and stays until it is closed."""

    def __init__(self, bar: QgsMessageBar) -> None:
        self._bar = bar
        self._item: QgsMessageBarItem | None = None

    def show(
        self, text: str, level: Any = Level.Info, buttons: Mapping[str, Callable[[], Any]] = {}
    ) -> QgsMessageBarItem:
        self.clear()
        self._item = item = self._bar.createMessage("Standwise", html.escape(text))
        if len(text) > _LETTERS_IN_A_LINE:
            buttons = {tr("Read all"): partial(self._show_in_full, text), **buttons}
        for label, act in buttons.items():
            button = QPushButton(label, item)
            button.clicked.connect(lambda _, act=act: act())
            item.layout().addWidget(button)
        self._bar.pushWidget(item, level, 0)
        return item

    def follow(self, text: str, task: QgsTask) -> None:
        """Show a task's progress, with a button that cancels it."""
        item = self.show(text, buttons={tr("Cancel"): task.cancel})
        progress = QProgressBar(item)
        progress.setFixedWidth(200)
        item.layout().insertWidget(item.layout().count() - 1, progress)
        task.progressChanged.connect(
            lambda percent: sip.isdeleted(progress) or progress.setValue(round(percent))
        )

    def reword(self, text: str) -> None:
        if self._item and not sip.isdeleted(self._item):
            self._item.setText(html.escape(text))

    def clear(self) -> None:
        if self._item and not sip.isdeleted(self._item):
            self._bar.popWidget(self._item)
        self._item = None

    def _show_in_full(self, text: str) -> None:
        """The bar is one line high, which hides the end of a long message: often the cure."""
        QMessageBox.information(self._bar.window(), "Standwise", f"<p>{html.escape(text)}</p>")
