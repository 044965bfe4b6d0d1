"""Work in the background, one job at a time, with its progress on the message bar."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication, QgsTask
from qgis.PyQt import sip

from .messages import Messages

# Silent, or QGIS announces the end too, and may do so on the message bar.
TASK_FLAGS = QgsTask.Flag.CanCancel | QgsTask.Flag.Silent


class Jobs:
    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self._task: QgsTask | None = None
        self._then: Callable[[bool], Any] | None = None

    @property
    def busy(self) -> bool:
        return self._then is not None

    def start(self, text: str, task: QgsTask, then: Callable[[bool], Any]) -> None:
        """`then` hears whether the task succeeded, unless it was cancelled."""
        self._task, self._then = task, then
        self._messages.follow(text, task)
        task.taskCompleted.connect(lambda: self._end(True))
        task.taskTerminated.connect(lambda: self._end(False))
        QgsApplication.taskManager().addTask(task)

    def stop(self) -> None:
        """Returns once the job has stopped, so that the plugin can unload."""
        task, self._task, self._then = self._task, None, None
        if task and not sip.isdeleted(task):
            task.cancel()
            task.waitForFinished()

    def _end(self, succeeded: bool) -> None:
        task, then = self._task, self._then
        self._task = self._then = None
        if task and then:
            self._messages.clear()
            if not task.isCanceled():
                then(succeeded)
