"""Core's progress and messages, passed on to Processing."""

from __future__ import annotations

import threading

from qgis.core import QgsProcessingFeedback


class ProcessingFeedback:
    """One thread at a time speaks to QGIS, whose log is not thread-safe."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback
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
            self._feedback.pushWarning(message)

    def cancelled(self) -> bool:
        return self._feedback.isCanceled()
