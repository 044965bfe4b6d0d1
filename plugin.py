"""Registers the provider and the menu. Neither loads a heavy library."""

import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from qgis.core import QgsApplication, QgsProcessingProvider, QgsProject
from qgis.PyQt.QtCore import QLocale, QTranslator
from qgis.PyQt.QtGui import QIcon

from . import algorithms
from .algorithms.framework.base import Algorithm
from .algorithms.framework.chains import shipped_chains
from .algorithms.framework.suggestions import forget
from .core.environment.installing import activate, packages_folder

_FOLDER = Path(__file__).parent


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "standwise"

    def name(self) -> str:
        return "Standwise"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(_FOLDER / "icons" / "standwise.svg")

    def loadAlgorithms(self) -> None:
        """Each module of `algorithms` defines one algorithm and is named after its id."""
        for found in iter_modules(algorithms.__path__):
            if found.ispkg:
                continue
            module = import_module(f"{algorithms.__name__}.{found.name}")
            for member in vars(module).values():
                if isinstance(member, type) and member.__base__ is Algorithm:
                    self.addAlgorithm(member())
        if QgsApplication.processingRegistry().providerById(self.id()) is self:
            self.load_chains()

    def load_chains(self) -> None:
        """A chain looks up its steps in the registry, which a provider joins only once loaded."""
        for chain in shipped_chains():
            self.addAlgorithm(chain)


class Plugin:
    def __init__(self, iface: Any = None) -> None:
        self.iface = iface
        self.menu: Any = None

    def initProcessing(self) -> None:
        self.packages = packages_folder(Path(QgsApplication.qgisSettingsDirPath(), "python"))
        activate(self.packages)
        self.translator = QTranslator()
        language = QLocale(QgsApplication.locale())
        if self.translator.load(language, "standwise", "_", str(_FOLDER / "i18n")):
            QgsApplication.installTranslator(self.translator)
        self.provider = Provider()
        QgsApplication.processingRegistry().addProvider(self.provider)
        self.provider.load_chains()
        self.provider.algorithmsLoaded.emit()
        QgsProject.instance().cleared.connect(forget)

    def initGui(self) -> None:
        self.initProcessing()
        if self.iface:
            from .desktop.menu import Menu

            self.menu = Menu(self.iface, self.provider.icon(), self.packages)

    def unload(self) -> None:
        if self.menu:
            self.menu.remove()
        QgsProject.instance().cleared.disconnect(forget)
        QgsApplication.processingRegistry().removeProvider(self.provider)
        QgsApplication.removeTranslator(self.translator)
        # QGIS forgets only what `import` statements loaded. An update would mix old code with new.
        for name in [name for name in sys.modules if name.partition(".")[0] == __package__]:
            del sys.modules[name]
