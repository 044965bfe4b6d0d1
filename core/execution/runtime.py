"""The run that the current code belongs to: who hears of its progress, and what it may use.

The run is ambient, so that code deep inside a scikit-learn `fit` can still be cancelled::

    with running(feedback, threads=4):
        with stage("Sampling", 0.0, 0.2):
            ...
"""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar

from ..errors import Cancelled

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SECONDS_BEFORE_FORECAST = 3.0
_forecasts_restarted = 0.0


class Feedback(Protocol):
    """How a host follows a run. Any thread may call it."""

    def progress(self, fraction: float, status: str) -> None: ...
    def info(self, message: str) -> None: ...
    def warn(self, message: str) -> None: ...
    def cancelled(self) -> bool: ...


class LogFeedback:
    """The default: messages go to the `standwise` logger."""

    def progress(self, fraction: float, status: str) -> None:
        """A log has no progress bar."""

    def info(self, message: str) -> None:
        logging.getLogger("standwise").info(message)

    def warn(self, message: str) -> None:
        logging.getLogger("standwise").warning(message)

    def cancelled(self) -> bool:
        return False


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True, eq=False)
class Journal:
    """What a run was given, what it settled on, and what it warned of. Every report shows it."""

    settings: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    feedback: Feedback = field(default_factory=LogFeedback)
    journal: Journal = field(default_factory=Journal)
    threads: int = field(default_factory=available_cores)
    compression: str = "deflate"  # of the rasters written: a key of `catalog.COMPRESSIONS`
    dask_client: Any = None  # shared by all the steps of the run
    # The current stage: its label, its part of the progress bar, and when it began.
    label: str = ""
    start: float = 0.0
    end: float = 1.0
    began: float = field(default_factory=time.monotonic)
    # Inside a task: whether its batch has been given up. Tasks leave the progress bar alone.
    abandoned: Callable[[], bool] | None = None
    advance: Callable[[float], None] | None = None  # see `advance_task`


_current: ContextVar[Run] = ContextVar("standwise_run")


def current_run() -> Run:
    return _current.get(None) or Run()


@contextmanager
def within(run: Run) -> Iterator[None]:
    token = _current.set(run)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def running(
    feedback: Feedback | None = None,
    *,
    threads: int = 0,
    scheduler: str = "",
    compression: str = Run.compression,
) -> Iterator[None]:
    """Set up a run on `threads` threads (0: every core), or on the Dask `scheduler`'s workers."""
    run = Run(
        feedback or LogFeedback(), threads=threads or available_cores(), compression=compression
    )
    with ExitStack() as stack:
        stack.enter_context(within(run))
        if address := scheduler.strip():
            from .dask_backend import connected

            client = stack.enter_context(connected(address))
            stack.enter_context(within(replace(run, dask_client=client)))
        yield


def current_journal() -> Journal:
    return current_run().journal


def journalled(step: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a script that opens no run: the step continues its input's journal, or starts one.

    So a result that keeps `current_journal()` has the warnings of all the steps that led to it.
    """

    @wraps(step)
    def in_a_run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if _current.get(None):
            return step(*arguments, **keywords)
        earlier = (getattr(each, "journal", None) for each in (*arguments, *keywords.values()))
        journal = next((each for each in earlier if isinstance(each, Journal)), Journal())
        with within(Run(journal=journal)):
            return step(*arguments, **keywords)

    return in_a_run


@contextmanager
def stage(label: str, start: float = 0.0, end: float = 1.0) -> Iterator[None]:
    """Give the enclosed work the part `start` to `end` of the enclosing stage's progress."""
    run = current_run()
    width = run.end - run.start
    start, end = run.start + start * width, run.start + end * width
    with within(replace(run, label=label, start=start, end=end, began=time.monotonic())):
        report_progress(0.0)
        yield


def report_progress(fraction: float) -> None:
    """Say how much of the current stage is done, and stop if the run was cancelled."""
    check_cancelled()
    run = current_run()
    if run.abandoned:
        return
    status = run.label
    elapsed = time.monotonic() - max(run.began, _forecasts_restarted)
    if elapsed > _SECONDS_BEFORE_FORECAST and 0 < fraction < 1:
        left = elapsed * (1 - fraction) / fraction
        forecast = f"{left / 60:.0f} min" if left > 90 else f"{10 * (left // 10 + 1):.0f} s"
        status = f"{status or 'Working'}: about {forecast} left"
    run.feedback.progress(run.start + fraction * (run.end - run.start), status)


def advance_task(share: float) -> None:
    """Inside a long task: say that this much more of it is done, so that the bar moves."""
    if advance := current_run().advance:
        advance(share)


def restart_forecasts() -> None:
    """After a pause that says nothing of the time that the rest will take."""
    global _forecasts_restarted
    _forecasts_restarted = time.monotonic()


def check_cancelled() -> None:
    run = _current.get(None)
    if run and (run.feedback.cancelled() or (run.abandoned and run.abandoned())):
        raise Cancelled


def info(message: str) -> None:
    current_run().feedback.info(message)


def warn(message: str) -> None:
    """Tell the log and every report of the run, once. Only a result that is right may go on."""
    run = current_run()
    if message not in run.journal.warnings:
        run.journal.warnings.append(message)
        run.feedback.warn(message)


def settled(what: str, value: str) -> None:
    """Tell the log and every report what was found and used, such as a raster's scale."""
    run = current_run()
    if run.journal.settings.get(what) != value:
        run.journal.settings[what] = value
        run.feedback.info(f"{what}: {value}.")
