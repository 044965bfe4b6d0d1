"""Registers the Processing provider. Nothing here, or in what it imports, loads a heavy library."""

import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtCore import QLocale, QTranslator
from qgis.PyQt.QtGui import QIcon

from . import algorithms
from .algorithms.framework.base import Algorithm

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


class Plugin:
    def initProcessing(self) -> None:
        self.translator = QTranslator()
        language = QLocale(QgsApplication.locale())
        if self.translator.load(language, "standwise", "_", str(_FOLDER / "i18n")):
            QgsApplication.installTranslator(self.translator)
        self.provider = Provider()
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self.provider)
        QgsApplication.removeTranslator(self.translator)
        # QGIS forgets only what `import` statements loaded. An update would mix old code with new.
        for name in [name for name in sys.modules if name.partition(".")[0] == __package__]:
            del sys.modules[name]
