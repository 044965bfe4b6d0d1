"""Core's progress and messages, passed on to Processing."""

from __future__ import annotations

import threading
from collections.abc import Mapping

from qgis.core import QgsProcessingFeedback

from .wording import Label, with_labels


class ProcessingFeedback:
    """One thread at a time speaks to QGIS, whose log is not thread-safe."""

    def __init__(self, feedback: QgsProcessingFeedback, labels: Mapping[str, Label]) -> None:
        self._feedback, self._labels = feedback, labels
        self._lock = threading.Lock()
        self._status = ""

    def progress(self, fraction: float, status: str) -> None:
        with self._lock:
            self._feedback.setProgress(100 * fraction)
            if status and status != self._status:
                self._status = status
                self._feedback.setProgressText(status)

    def info(self, message: str) -> None:
        with self._lock:
            self._feedback.pushInfo(message)

    def warn(self, message: str) -> None:
        with self._lock:
            self._feedback.pushWarning(with_labels(message, self._labels))

    def cancelled(self) -> bool:
        return self._feedback.isCanceled()
