import sys
from importlib.metadata import version

import pytest
from commands import python
from qgis.core import QgsProcessingException

from standwise.core.environment.packages import PACKAGES


def test_a_complete_installation_needs_no_command(run, tmp_path):
    results = run("checkinstallation", REPORT=str(tmp_path / "report.html"))
    assert (results["MISSING"], results["COMMAND"]) == ("", "")
    assert f"scikit-learn: {version('scikit-learn')}" in run.log


def test_missing_packages_stop_an_algorithm_before_it_starts(provider, run, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.setitem(sys.modules, "numba", None)
    can, why = provider.algorithm("mapbiomass").canExecute()
    assert not can and "scikit-learn (missing), numba (missing)" in why
    assert provider.algorithm("indices").canExecute()[0]
    results = run("checkinstallation")
    assert results["MISSING"] == "numba;scikit-learn"
    assert f'"numpy=={version("numpy")}"' in results["COMMAND"]


def test_a_broken_package_is_named_instead_of_a_traceback(run, monkeypatch, tmp_path):
    (tmp_path / "scipy.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    for name in [
        n for n in sys.modules if n.startswith(("scipy", "standwise.core.workflows.example"))
    ]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(QgsProcessingException, match=r"scipy \(broken: numpy.dtype size changed"):
        run("exampledata", OUTPUT=str(tmp_path / "example"))


def test_it_reports_with_no_package_but_numpy(tmp_path):
    script = """
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback
application = QgsApplication([], False)
from standwise.plugin import Provider
provider = Provider()
provider.refreshAlgorithms()
check = provider.algorithm("checkinstallation")
results, _ = check.run({"REPORT": "a.html"}, QgsProcessingContext(), QgsProcessingFeedback())
print(results["MISSING"])
"""
    blocked = ["threadpoolctl", "numba", "pandas", "scipy", "sklearn", "matplotlib"]
    assert python(script, tmp_path, blocked).startswith(
        "threadpoolctl;numba;pandas;scipy;scikit-learn;matplotlib"
    )
    assert "Run this command" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_compiler_that_crashes_is_found_and_qgis_lives(run, monkeypatch, tmp_path):
    (tmp_path / "numba.py").write_text("import os; njit = lambda **_: os._exit(139)")
    monkeypatch.syspath_prepend(tmp_path)
    for module in set(PACKAGES) - {"numpy", "numba"}:
        monkeypatch.delitem(PACKAGES, module)
    assert run("checkinstallation")["MISSING"] == "numba"
    assert "numba: broken: it crashes Python" in run.log
