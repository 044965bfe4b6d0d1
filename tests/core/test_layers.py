"""Imports flow one way, as docs/architecture.md says. Those inside functions count too."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import standwise.core

CORE = Path(standwise.core.__file__).parent
# Each may import those before it. "" is what all of core shares.
LAYERS = [
    *("", "execution", "environment", "survey", "tables", "raster", "predictors", "plots"),
    *("fitting", "forest", "learners.fitted", "linear", "learners", "selection", "validation"),
    *("mapping", "estimation", "workflows", "report"),
]


def imports(folder=CORE):
    """Each module in the folder, with the full name of each thing that it imports."""
    for file in folder.rglob("*.py"):
        *folders, stem = "standwise", *file.relative_to(CORE.parent).with_suffix("").parts
        package = ".".join(folders)
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((f"{package}.{stem}", alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((f"{package}.{stem}", f"{source}.{a.name}") for a in node.names)


def layer_of(name):
    holding = [layer for layer in LAYERS if f"{name}.".startswith(f"standwise.core.{layer}.")]
    return LAYERS.index(max(holding, key=len, default=""))


def importers_of(*libraries):
    return {module for module, name in imports() if name.split(".")[0] in libraries}


def test_imports_never_flow_back():
    assert [(m, name) for m, name in imports() if layer_of(name) > layer_of(m)] == []


def test_only_the_raster_package_imports_gdal():
    assert {LAYERS[layer_of(module)] for module in importers_of("osgeo")} == {"raster"}


def test_core_never_imports_qgis_or_qt():
    assert not importers_of("qgis", "processing", "PyQt5", "PyQt6")


def test_the_framework_knows_no_algorithm_and_has_no_import_circle():
    needs = {}
    for module, name in imports(CORE.parent / "algorithms" / "framework"):
        if name.startswith("standwise.algorithms."):
            assert name.startswith("standwise.algorithms.framework.")
            needs.setdefault(module, set()).add(".".join(name.split(".")[:4]))
    assert len(list(TopologicalSorter(needs).static_order())) >= len(needs) > 4
