"""From a QGIS that lacks packages to one that is ready: offer, ask, install, compile."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsApplication, QgsMessageLog, QgsSettings, QgsTask
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QMessageBox, QWidget

from ..algorithms.framework.declarations import tr
from ..core.environment.advice import find_host, install_advice, is_installable
from ..core.environment.installing import activate, install, needs_restart
from ..core.environment.packages import PACKAGES, Package, find_faults
from ..core.environment.trial import QGIS_MODULES
from ..core.errors import Cancelled, StandwiseError
from ..core.execution.runtime import running
from .example import Example
from .jobs import TASK_FLAGS, Jobs
from .messages import Level, Messages

_RESUME = "standwise/compileAtStart"


class InstallTask(QgsTask):
    stepBegun = pyqtSignal(str)

    def __init__(self, packages: Sequence[Package], folder: Path) -> None:
        super().__init__(tr("Installing Standwise's packages"), TASK_FLAGS)
        self._packages, self._folder = packages, folder
        self.installed, self.failure = folder, ""

    def run(self) -> bool:
        try:
            with running(_TaskFeedback(self)):
                self.installed = install(self._packages, self._folder, QGIS_MODULES)
        except Cancelled:
            return False
        except Exception as error:  # QGIS would show nothing of an error on this thread
            self.failure = str(error) if isinstance(error, StandwiseError) else repr(error)
        return not self.failure


class _TaskFeedback:
    def __init__(self, task: InstallTask) -> None:
        self._task = task

    def progress(self, fraction: float, status: str) -> None:
        self._task.setProgress(100 * fraction)
        self._task.stepBegun.emit(f"{status}…")

    def info(self, message: str) -> None:
        QgsMessageLog.logMessage(message, "Standwise", Level.Info)

    warn = info

    def cancelled(self) -> bool:
        return self._task.isCanceled()


class Installer:
    def __init__(
        self, window: QWidget, messages: Messages, jobs: Jobs, example: Example, folder: Path
    ) -> None:
        self._window, self._messages, self._jobs = window, messages, jobs
        self._example, self._folder = example, folder

    def greet(self) -> None:
        """As the plugin loads. It says nothing where there is nothing to do."""
        if self.require_packages() and QgsSettings().value(_RESUME, False, bool):
            QgsSettings().remove(_RESUME)
            self._compile()

    def require_packages(self) -> bool:
        """Whether the needed packages are there. If not, they are offered."""
        lacking = find_faults(module for module, each in PACKAGES.items() if not each.optional)
        if lacking and not self._jobs.busy:
            self._offer(tr("Python packages are needed: {}.").format(_names(list(lacking))))
        return not lacking

    def ask(self) -> None:
        """Install what is lacking, optional packages too, once the user agrees."""
        lacking = list(find_faults(PACKAGES))
        if not lacking:
            self._messages.show(tr("All packages are installed."), Level.Success)
        elif not _can_install(lacking):
            self._offer(tr("Python packages are needed: {}.").format(_names(lacking)))
        elif self._agrees(lacking):
            task = InstallTask(lacking, self._folder)
            task.stepBegun.connect(self._messages.reword)
            self._jobs.start(task.description(), task, lambda _: self._finish(task))

    def _offer(self, text: str, level: Level = Level.Warning) -> None:
        lacking = list(find_faults(PACKAGES))
        if PACKAGES["numpy"] in lacking:
            text = tr("This QGIS has no usable numpy. Install a current QGIS.")
            self._messages.show(text, Level.Critical)
            return
        instruction, command = install_advice(lacking, find_host())
        buttons = {tr("Install"): self.ask} if _can_install(lacking) else {}

        def copy() -> None:
            QApplication.clipboard().setText(command)
            self._messages.show(f"{tr('Copied.')} {instruction}", buttons=buttons)

        text = text if buttons else f"{text} {instruction}"
        self._messages.show(text, level, buttons | {tr("Copy command"): copy})

    def _agrees(self, lacking: Sequence[Package]) -> bool:
        question = tr("Download and install {}?").format(_names(lacking))
        box = QMessageBox(QMessageBox.Icon.Question, "Standwise", question, parent=self._window)
        box.setInformativeText(
            tr(
                "pip downloads up to 200 MB from the Python Package Index, into a folder in your "
                "QGIS profile. This needs no administrator, and changes none of QGIS's own files. "
                "You can go on working meanwhile.\n\nTo undo it, delete {}"
            ).format(self._folder.parent)
        )
        agree = box.addButton(tr("Install"), QMessageBox.ButtonRole.AcceptRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(agree)
        box.exec()
        box.deleteLater()
        return box.clickedButton() is agree

    def _finish(self, task: InstallTask) -> None:
        if task.failure:
            self._offer(f"{tr('Nothing was installed.')} {task.failure}", Level.Critical)
        elif needs_restart(task.installed):
            QgsSettings().setValue(_RESUME, True)
            self._messages.show(tr("The packages are installed. Restart QGIS."), Level.Success)
        else:
            activate(self._folder)
            QgsApplication.processingRegistry().providerById("standwise").refreshAlgorithms()
            self._compile()

    def _compile(self) -> None:
        buttons = {tr("Run the example"): self._example.show}
        self._example.rehearse(
            lambda: self._messages.show(tr("Ready to use."), Level.Success, buttons)
        )


def _can_install(lacking: Sequence[Package]) -> bool:
    return PACKAGES["numpy"] not in lacking and is_installable(lacking, find_host())


def _names(packages: Sequence[Package]) -> str:
    return ", ".join(package.name for package in packages)
