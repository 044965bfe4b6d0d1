"""The plugin as a whole: its toolbox, its reference, its translations and its packages."""

import re
import shutil
import sys
import zipfile
from configparser import ConfigParser
from pathlib import Path

import pytest
from commands import ROOT, clean_profile, command, python, qgis_process
from qgis.core import Qgis

from standwise.algorithms.framework.base import Algorithm, Section
from standwise.core.environment.packages import PACKAGES

LOAD = """
from qgis.core import QgsApplication
application = QgsApplication([], False)
before = set(sys.modules)  # QGIS loads numpy itself
import standwise
plugin = standwise.classFactory(None)
plugin.initGui()
registry = application.processingRegistry()
"""


@pytest.fixture
def algorithms(provider):
    """Without the modeler's chains."""
    return [each for each in provider.algorithms() if isinstance(each, Algorithm)]


def test_each_module_is_an_algorithm_in_a_group_with_an_icon(provider, algorithms):
    modules = {path.stem for path in (ROOT / "algorithms").glob("[a-z]*.py")}
    assert {algorithm.name() for algorithm in algorithms} == modules
    assert {algorithm.section for algorithm in algorithms} == set(Section)
    for shown in (provider, *provider.algorithms()):
        assert not shown.icon().pixmap(16).isNull(), shown.name()


def test_every_parameter_has_a_label_and_help(algorithms):
    for algorithm in algorithms:
        assert algorithm.shortDescription().endswith("."), algorithm.name()
        names = [each.name for each in algorithm.declared()]
        assert len(set(names)) == len(names), algorithm.name()
        for definition in algorithm.parameterDefinitions():
            assert definition.description() and definition.help(), definition.name()


def test_no_required_input_hides_among_the_advanced_ones(algorithms):
    flags = Qgis.ProcessingParameterFlag
    for algorithm in algorithms:
        for each in algorithm.parameterDefinitions():
            if each.flags() & flags.Advanced and not each.flags() & flags.Optional:
                assert each.defaultValue() is not None, each.name()


def test_the_reference_is_current(tmp_path):
    command(sys.executable, ROOT / "tools/reference.py", tmp_path / "algorithms.md")
    is_current = (tmp_path / "algorithms.md").read_bytes() == (
        ROOT / "docs/algorithms.md"
    ).read_bytes()
    assert is_current, "Run `make docs`."


def test_loading_and_showing_help_import_nothing_heavy(tmp_path):
    script = """
for algorithm in plugin.provider.algorithms():
    algorithm.shortHelpString(), algorithm.canExecute()
print(*{name.partition(".")[0] for name in sys.modules} - before)
"""
    imported = set(python(LOAD + script, tmp_path).split())
    assert "standwise" in imported
    assert imported & {*PACKAGES, "osgeo", "distributed"} == set()


def test_it_unloads_and_loads_again(tmp_path):
    script = """
count = len(plugin.provider.algorithms())
plugin.unload()
print(registry.providerById("standwise"), [m for m in sys.modules if m.startswith("standwise")])
import standwise
plugin = standwise.classFactory(None)
plugin.initGui()
print(len(registry.providerById("standwise").algorithms()) == count > 0)
"""
    assert python(LOAD + script, tmp_path).splitlines() == ["None []", "True"]


@pytest.mark.skipif(not shutil.which("lupdate"), reason="needs Qt's translation tools")
def test_a_translation_reaches_the_dialogs(tmp_path):
    source = tmp_path / "i18n/standwise_de.ts"
    command(sys.executable, ROOT / "tools/translation.py", source)
    german = {"Map biomass in one step": "Biomasse kartieren", "Plot area (m²)": "Fläche (m²)"}
    text = source.read_text(encoding="utf-8")
    assert "<source>Copy command</source>" in text
    for english, translated in german.items():
        blank = rf"(<source>{re.escape(english)}</source>\s*)<translation.*"
        text = re.sub(blank, rf"\1<translation>{translated}</translation>", text)
    source.write_text(text, encoding="utf-8")
    command(sys.executable, ROOT / "tools/translation.py", source)
    script = f"""
import pathlib
standwise.plugin._FOLDER = pathlib.Path({str(tmp_path)!r})
QgsApplication.locale = lambda: "de_AT"
registry.removeProvider(plugin.provider)
plugin.initGui()
print(registry.algorithmById("standwise:mapbiomass").displayName())
print(registry.algorithmById("standwise:plotbiomass").parameterDefinition("PLOT_AREA").description())
"""
    assert python(LOAD + script, tmp_path).splitlines() == list(german.values())


def test_the_zip_holds_the_plugin_alone_and_runs_in_a_clean_profile(tmp_path):
    built = command(sys.executable, ROOT / "tools/package.py", tmp_path).splitlines()[-1]
    with zipfile.ZipFile(built) as archive:
        names = archive.namelist()
        archive.extractall(tmp_path / "plugins")
    assert {"standwise/LICENSE", "standwise/metadata.txt"} <= set(names)
    assert not [name for name in names if re.search(r"/(tests|tools|__pycache__)/|/\.", name)]
    # Under another name, nothing can come from the installed checkout.
    (tmp_path / "plugins/standwise").rename(tmp_path / "plugins/standwise-main")
    clean = clean_profile(tmp_path, "standwise-main")
    results = qgis_process("standwise:checkinstallation", {"REPORT": tmp_path / "a.html"}, **clean)
    assert "Standwise is ready." in Path(results["REPORT"]).read_text(encoding="utf-8")


def test_the_wheel_lists_every_package_and_has_the_plugins_version():
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    assert f'\nversion = "{metadata["general"]["version"]}"' in project
    for top in ("algorithms", "core"):
        for module in (ROOT / top).rglob("*.py"):
            assert f'"standwise.{".".join(module.parent.relative_to(ROOT).parts)}",' in project
