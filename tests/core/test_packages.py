import re
import sys
from dataclasses import replace
from importlib.metadata import version

import pytest
from commands import ROOT

from standwise.core.environment.installing import install_advice
from standwise.core.environment.packages import PACKAGES, POINT_CLOUDS


def test_the_oldest_versions_are_those_that_pip_is_told():
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    listed = re.search(r"\ndependencies = \[(.*?)\]", project, re.DOTALL)[1]
    ours = {p.requirement for p in PACKAGES.values() if p.module not in POINT_CLOUDS}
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
        ("linux", sys.prefix),
    ],
)
def test_every_command_holds_numpy_fixed(host, start):
    command = install_advice([PACKAGES["sklearn"]], host).command
    assert command.startswith(start)
    assert f'"numpy=={version("numpy")}"' in command and '"scikit-learn>=1.6"' in command
