"""The plugin's algorithms in a QGIS without windows, for the tools that describe them."""

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsApplication

from standwise.algorithms.framework.base import Algorithm
from standwise.plugin import Provider


@contextmanager
def algorithms() -> Iterator[list[Algorithm]]:
    """In the order of the toolbox."""
    application = QgsApplication([], False)
    provider = Provider()
    provider.refreshAlgorithms()
    yield sorted(provider.algorithms(), key=lambda each: (each.group(), each.displayName()))
    application.exitQgis()
