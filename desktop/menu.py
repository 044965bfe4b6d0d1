"""Plugins > Standwise."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices, QIcon
from qgis.PyQt.QtWidgets import QMenu
from qgis.utils import isPluginLoaded

from ..algorithms.framework.declarations import tr
from ..algorithms.framework.layout import add_layout
from ..algorithms.framework.manual import manual_url
from .example import Example
from .installer import Installer
from .jobs import Jobs
from .messages import Level, Messages


class Menu:
    def __init__(self, iface: QgisInterface, icon: QIcon, packages_folder: Path) -> None:
        self._iface = iface
        self._messages = Messages(iface.messageBar())
        self._jobs = Jobs(self._messages)
        self._example = Example(iface, self._messages, self._jobs)
        self._installer = Installer(
            iface.mainWindow(), self._messages, self._jobs, self._example, packages_folder
        )
        self._menu = QMenu("&Standwise", iface.pluginMenu())
        self._menu.setIcon(icon)
        example = self._add(tr("Run the example"), self._run_example)
        self._add(tr("Map biomass in one step…"), self._open_one_step)
        self._add(tr("Print layout of the selected map"), self._lay_out)
        self._add(tr("Manual"), lambda: QDesktopServices.openUrl(QUrl(manual_url())))
        self._menu.addSeparator()
        install = self._add(tr("Install packages…"), self._installer.ask)
        self._add(tr("Check installation…"), lambda: self._open("checkinstallation"))
        self._one_at_a_time = example, install
        self._menu.aboutToShow.connect(self._enable)
        iface.pluginMenu().addMenu(self._menu)
        self._installer.greet()

    def remove(self) -> None:
        self._jobs.stop()
        self._messages.clear()
        self._iface.pluginMenu().removeAction(self._menu.menuAction())
        self._menu.deleteLater()

    def _add(self, label: str, act: Callable[[], object]) -> Any:
        action = self._menu.addAction(label)
        action.triggered.connect(lambda _: act())
        return action

    def _enable(self) -> None:
        for action in self._one_at_a_time:
            action.setEnabled(not self._jobs.busy)

    def _run_example(self) -> None:
        if self._installer.require_packages():
            self._example.show()

    def _open_one_step(self) -> None:
        if self._installer.require_packages():
            self._open("mapbiomass")

    def _lay_out(self) -> None:
        if isinstance(layer := self._iface.activeLayer(), QgsRasterLayer):
            self._iface.openLayoutDesigner(add_layout(QgsProject.instance(), layer))
        else:
            self._messages.show(tr("Select a raster in the Layers panel first."), Level.Warning)

    def _open(self, algorithm: str) -> None:
        if isPluginLoaded("processing"):
            from qgis import processing

            processing.execAlgorithmDialog(f"standwise:{algorithm}")
        else:
            text = tr("Tick Processing under Plugins > Manage and Install Plugins.")
            self._messages.show(text, Level.Warning)
