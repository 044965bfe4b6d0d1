import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data sets, which are not ours to distribute."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path_factory, monkeypatch):
    """So that a relative path, such as one that fuzzing makes up, cannot write into it."""
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


class Log:
    """Core's `Feedback`, kept for a test to read."""

    def __init__(self):
        self.infos, self.warnings, self.fractions, self.stop = [], [], [], False

    def progress(self, fraction, status):
        self.fractions.append(fraction)

    def info(self, message):
        self.infos.append(message)

    def warn(self, message):
        self.warnings.append(message)

    def cancelled(self):
        return self.stop

    @property
    def text(self):
        return "\n".join(self.infos + self.warnings)


@pytest.fixture
def log():
    from standwise.core.execution.runtime import running

    log = Log()
    with running(log):
        yield log


@pytest.fixture(scope="session")
def provider(qgis_app, qgis_processing):
    from standwise.plugin import Plugin

    plugin = Plugin()
    plugin.initProcessing()
    return plugin.provider


@pytest.fixture
def run(provider):
    """`run("textures", INPUT=...)` returns the results; `run.log` is the last run's log."""
    import processing
    from qgis.core import QgsProcessingFeedback

    def run(algorithm, **parameters):
        feedback = QgsProcessingFeedback()
        try:
            return processing.run(f"standwise:{algorithm}", parameters, feedback=feedback)
        finally:
            run.log = feedback.textLog()

    return run


@pytest.fixture(scope="session")
def qgis_process(tmp_path_factory):
    """`qgis_process("run", ...)` in a profile of its own returns what the program printed."""
    profile = {"QGIS_CUSTOM_CONFIG_PATH": str(tmp_path_factory.mktemp("profile"))}

    def qgis_process(*arguments, cwd=None):
        command = ["qgis_process", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=cwd, env=os.environ | profile, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    qgis_process("plugins", "enable", "standwise")
    return qgis_process


def _skip_for_lack_of_gdal(report):
    """Modelling needs no GDAL, so its tests also run where GDAL cannot be had."""
    if (
        report.failed
        and not find_spec("osgeo")
        and "No module named 'osgeo'" in report.longreprtext
    ):
        report.outcome, report.longrepr = "skipped", (__file__, 0, "Skipped: needs GDAL")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_for_lack_of_gdal((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skip_for_lack_of_gdal((yield))
