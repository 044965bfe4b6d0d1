"""The modeler's chains in `models/`, as algorithms of the toolbox."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm

from .declarations import tr
from .manual import manual_url

_MODELS = Path(__file__).parents[2] / "models"


class Chain(QgsProcessingModelAlgorithm):
    """Named after its file. Make it once the algorithms that it runs are registered."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file
        self.fromFile(str(file))

    def createInstance(self) -> Chain:
        return Chain(self._file)

    def name(self) -> str:
        return f"chain_{self._file.stem}"

    def group(self) -> str:
        return tr("7. Ready-made chains")

    def groupId(self) -> str:
        return "chains"

    def helpUrl(self) -> str:
        return manual_url()

    def canExecute(self) -> tuple[bool, str]:
        """QGIS only asks whether the steps exist, not whether their packages do."""
        steps = (child.algorithm() for child in self.childAlgorithms().values())
        answers = (step.canExecute() for step in steps if step)
        return next((answer for answer in answers if not answer[0]), super().canExecute())


def shipped_chains() -> list[Chain]:
    return [Chain(file) for file in sorted(_MODELS.glob("*.model3"))]
