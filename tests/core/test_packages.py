import re
from dataclasses import replace
from importlib.metadata import version

import pytest
from commands import ROOT
from packaging.requirements import Requirement

from standwise.core.environment import advice
from standwise.core.environment.advice import install_advice, requirements
from standwise.core.environment.packages import PACKAGES


def test_the_oldest_versions_are_those_that_pip_is_told():
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    listed = re.search(r"\ndependencies = \[(.*?)\]", project, re.DOTALL)[1]
    ours = {p.requirement for p in PACKAGES.values() if not p.optional}
    assert set(re.findall('"(.*)"', listed)) == ours


def test_versions_compare_as_numbers():
    scipy = PACKAGES["scipy"]
    assert replace(scipy, oldest="1.9").fault() == ""
    assert replace(scipy, oldest="1.100").fault().startswith(f"too old: {version('scipy')}")


@pytest.mark.parametrize(
    ("host", "start"),
    [
        ("conda", "conda install"),
        ("flatpak", "flatpak run"),
        ("win32", "python -m pip install"),
        ("darwin", "import pip"),
        ("linux", "-m pip install"),
    ],
)
def test_every_command_holds_numpy_fixed(host, start):
    command = install_advice([PACKAGES["sklearn"]], host).command
    assert start in command
    assert f'"numpy=={version("numpy")}"' in command and '"scikit-learn>=1.6"' in command


def test_windows_never_gets_the_llvmlite_that_can_crash_qgis():
    *_, llvmlite, _ = requirements([PACKAGES["numba"]], "win32")
    releases = ["0.43.0", "0.44.0", "0.45.0", "0.45.1"]
    assert list(Requirement(llvmlite).specifier.filter(releases)) == ["0.43.0", "0.45.1"]


@pytest.mark.parametrize(
    ("machine", "numpy", "start"),
    [
        ("x86_64", "2.5.2", "conda create"),
        ("x86_64", "2.3.5", "import pip"),
        ("arm64", "2.5.2", "import pip"),
    ],
)
def test_an_intel_mac_is_sent_elsewhere_where_no_numba_fits(monkeypatch, machine, numpy, start):
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr(advice, "numpy_version", lambda: numpy)
    assert install_advice([PACKAGES["numba"]], "darwin").command.startswith(start)
