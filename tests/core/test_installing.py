"""Real pip, on tiny wheels in a folder. No index is asked."""

import sys
import zipfile
from importlib import import_module
from importlib.metadata import version

import pytest
from wheels import offer_only, write_wheel

from standwise.core.environment import children, trial
from standwise.core.environment.installing import (
    InstallError,
    activate,
    install,
    installations,
    needs_restart,
)
from standwise.core.environment.packages import PACKAGES, Package
from standwise.core.environment.trial import find_broken
from standwise.core.errors import Cancelled

OAK = Package("oak", "oak", "1.0", "tests")
FERN = Package("fern", "fern", "1.0", "tests", optional=True)


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    monkeypatch.setitem(PACKAGES, "oak", OAK)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield offer_only(tmp_path / "wheels", monkeypatch)
    sys.modules.pop("oak", None)
    sys.modules.pop("acorn", None)


def test_it_adds_only_what_is_lacking_and_holds_numpy(wheels, tmp_path, log):
    write_wheel(wheels, "oak", "1.0", "from acorn import AGE", ["acorn", "numpy", "pytest"])
    write_wheel(wheels, "oak", "2.0", requires=["numpy>=99"])
    write_wheel(wheels, "numpy", "99.0")
    write_wheel(wheels, "acorn", "1.0", "AGE = 300")
    folder = tmp_path / "мои пакеты"
    installed = install([OAK, FERN], folder)
    assert {each.stem for each in installed.glob("*.dist-info")} == {"oak-1.0", "acorn-1.0"}
    assert list(folder.iterdir()) == [installed]
    assert log.fractions == sorted(log.fractions) and log.fractions[-1] == pytest.approx(1)
    assert OAK.fault() == "missing" and not needs_restart(installed)
    activate(folder)
    assert import_module("oak").AGE == 300 and needs_restart(installed)


def test_a_later_installation_stands_in_for_an_earlier_one(wheels, tmp_path):
    (tmp_path / "own/001").mkdir(parents=True)
    with zipfile.ZipFile(write_wheel(tmp_path, "oak", "0.5")) as old:
        old.extractall(tmp_path / "own/001")
    activate(tmp_path / "own")
    assert OAK.fault().startswith("too old")
    write_wheel(wheels, "oak", "1.0")
    install([OAK], tmp_path / "own")
    activate(tmp_path / "own")
    assert version("oak") == "1.0" and (tmp_path / "own/001/oak.py").is_file()


@pytest.mark.parametrize(
    ("wheel", "message"),
    [
        (None, "Check the internet connection"),
        ({"requires": ["numpy>=99"]}, "No release of these packages fits"),
        ({"source": "import os; os._exit(9)"}, r"oak \(broken: it crashes Python, with status 9"),
    ],
)
def test_a_failure_leaves_nothing_and_says_what_to_do(wheels, tmp_path, wheel, message):
    if wheel:
        write_wheel(wheels, "oak", "1.0", **wheel)
        write_wheel(wheels, "numpy", "99.0")
    with pytest.raises(InstallError, match=message):
        install([OAK], tmp_path / "own")
    assert not list(tmp_path.glob("own/*"))


def test_cancelling_leaves_nothing(wheels, tmp_path, log):
    write_wheel(wheels, "oak", "1.0")
    log.cancelled = lambda: any(tmp_path.glob("own/*/oak.py"))
    with pytest.raises(Cancelled):
        install([OAK], tmp_path / "own")
    assert not list(tmp_path.glob("own/*")) and not installations(tmp_path / "own")


def test_each_fault_is_put_down_to_its_own_package(tmp_path):
    sources = {
        "scipy": "print('chatter', end='')",
        "numba": "import os; os._exit(3)",
        "pandas": "raise ValueError('dtype size\\n changed')",
        "sklearn": "import sys, host; assert host.FIRST",
    }
    for module, source in sources.items():
        (tmp_path / f"{module}.py").write_text(source)
    (tmp_path / "host.py").write_text("import sys; FIRST = 'sklearn' not in sys.modules")
    faults = find_broken(sources, ["host"], [tmp_path])
    assert {package.module: fault.strip() for package, fault in faults.items()} == {
        "numba": "broken: it crashes Python, with status 3.",
        "pandas": "broken: dtype size changed",
    }


def test_a_host_that_does_not_load_is_no_fault_of_a_package(tmp_path):
    (tmp_path / "host.py").write_text("import os; os._exit(1)")
    assert find_broken(["threadpoolctl"], ["host"], [tmp_path]) == {}


def test_a_compiler_that_imports_but_does_not_compile_is_found(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert "switched off" in find_broken(["numba"])[PACKAGES["numba"]]


def test_a_package_that_hangs_is_given_up(tmp_path, monkeypatch):
    (tmp_path / "scipy.py").write_text("import time; time.sleep(600)")
    monkeypatch.setattr(trial, "_SECONDS", 0.3)
    assert "does not load" in find_broken(["scipy"], first=[tmp_path])[PACKAGES["scipy"]]


@pytest.mark.parametrize(
    ("prefix", "executable", "python"),
    [
        ("apps/Python312", "bin/qgis-bin.exe", "apps/Python312/python.exe"),
        ("Contents/Frameworks", "Contents/MacOS/QGIS", "Contents/MacOS/python"),
        ("usr", "home/other/python", "usr/bin/python{}.{}".format(*sys.version_info)),
    ],
    ids=["Windows", "macOS", "another Python on the path"],
)
def test_qgis_is_never_taken_for_python(tmp_path, monkeypatch, prefix, executable, python):
    for file in (tmp_path / executable, tmp_path / python):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / prefix))
    monkeypatch.setattr(sys, "executable", str(tmp_path / executable))
    assert children.find_interpreter() == tmp_path / python
