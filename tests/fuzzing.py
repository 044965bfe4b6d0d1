"""Damages valid formulas, models and predictor sets, and computes with whatever is accepted.

Each try must end in sound values or an `InputError`.
"""

import copy
import json
import zipfile
from collections import Counter

import numpy as np
from predictor_sets import STORED, project
from rasters import write_raster

from standwise.core.errors import InputError
from standwise.core.mapping.matching import match_predictors
from standwise.core.mapping.model_file import load_model
from standwise.core.mapping.prediction import predict_map
from standwise.core.predictors.formula import Formula
from standwise.core.predictors.formula_parser import ARITY, split_formulas
from standwise.core.predictors.node import Node, Tile
from standwise.core.predictors.optical.catalog import INDICES
from standwise.core.predictors.predictor_set import load_predictors
from standwise.core.raster.grid import Grid

WORDS = [*ARITY, *"(),;=\"'.\n\0 é٣²_", "red", "0", "1e38", "1e999", "9" * 400, "(" * 60, "^2" * 60]
WHOLE = [-1, 0, 1, 2, 3, 4, 5, 7, 45, 51, 99, 256, 257, 4000, 10**6, 2**31, 2**62, -(2**62)]
REAL = [0.0, -1.0, 0.5, 1e-9, 1e-150, 5e-324, 89.999, 1e4, 1e9, 3e38, 1e150, 1e308, -1e308]
TEXT = ["", " ", ".", "\0", "é" * 2000, "\ud800", "data", "wetness", "envi", "entropy", "majority"]
CONTAINERS = ["{}", "GTIFF_DIR:1:{}", "GPKG:{}:a", 'NETCDF:"{}":a', "/vsizip/{}/a", "/vsigzip/{}"]
OTHER = [None, True, False, 10**30, float("nan"), [], {}, [[]]]


def fuzz(target, folder, seed, tries):
    """Count how the tries end. The files of one that crashes are left in `folder`."""
    random, attempt, outcomes = np.random.default_rng(seed), TARGETS[target](folder), Counter()
    for _ in tries:
        try:
            attempt(random)
            outcomes["computed"] += 1
        except InputError:
            outcomes["refused"] += 1
    return outcomes


def formulas(folder):
    valid = [index.formula for index in INDICES.values()] + ["x = if(nir > 0.2, red, -1); red^nir"]
    values = np.array([[0, 1, -1, 0.3, 3e38, 1e-40, np.nan]], np.float32)
    grid, band = Grid("", (0, 1, 0, 0, 0, -1), *values.shape), Node()

    def attempt(random):
        text = _pick(valid, random)
        for _ in range(random.integers(1, 4)):
            at = random.integers(len(text) + 1)
            text = text[:at] + _pick(WORDS, random) + text[at + random.integers(3) :]
        nodes = [Formula.of(formula, lambda _: band) for _, formula in split_formulas(text)]
        with np.errstate(all="ignore"):
            layers = Formula.prepare(nodes, grid)(Tile(grid, grid.window, lambda _: values))
        assert all(v.shape == values.shape and not np.isinf(v).any() for v in layers), text

    return attempt


def models(folder):
    scene = np.random.default_rng(0).normal(size=(3, 48, 48))
    raster = write_raster(folder / "in.tif", scene, ["x0", "x1", "x2"])
    valid = [unpack(path) for path in sorted(STORED.glob("models_v*/*.swm"))]
    extras = {"interval": folder / "bounds.tif", "applicability": folder / "inside.tif"}

    def attempt(random):
        (document, members), way = copy.deepcopy(_pick(valid, random)), random.integers(5)
        if way < 2:
            _mutate(document, random)
        elif way < 4:
            name = _pick(list(members), random)
            members[name] = _scrambled(members[name], random)
        path = pack(folder / "damaged.swm", document, members, _pick([0, 8], random))
        if way == 4:
            path.write_bytes(_scrambled(path.read_bytes(), random))
        model = load_model(path)
        predict_map(model, match_predictors(model, [raster]), folder / "map.tif", **extras)

    return attempt


def predictor_sets(folder):
    valid = [json.loads(path.read_bytes()) for path in project(folder)]
    path = folder / "damaged.json"

    def attempt(random):
        document, bytewise = copy.deepcopy(_pick(valid, random)), random.random() < 0.2
        if not bytewise:
            _mutate(document, random)
        content = json.dumps(document).encode()
        path.write_bytes(_scrambled(content, random) if bytewise else content)
        predictors = load_predictors(path)
        graph = predictors.graph()
        window = _pick(graph.tiles(), random)
        for name, layer in zip(predictors.names, graph.compute(window), strict=True):
            assert layer.shape == window.shape and not np.isinf(layer).any(), name
        if graph.grid.window.size < 10**4 and random.random() < 0.2:
            predictors.write(folder / "out.tif")

    return attempt


def locations(folder):
    """A set whose raster is named a little wrongly, as a file or inside a container."""
    valid, path = project(folder)[0].read_text(encoding="utf-8"), folder / "damaged.json"

    def attempt(random):
        name, at = "data/image.tif", random.integers(15)
        name = name[:at] + _pick(["", "", "g", "./", " "], random) + name[at + random.integers(2) :]
        location = json.dumps(_pick(CONTAINERS, random).format(name))
        path.write_text(valid.replace('"data/image.tif"', location), encoding="utf-8")
        graph = load_predictors(path).select(["band"]).graph()
        assert len(graph.compute(graph.grid.window)) == 1

    return attempt


TARGETS = {each.__name__: each for each in (formulas, models, predictor_sets, locations)}


def unpack(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(members.pop("model.json")), members


def pack(path, document, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("model.json", json.dumps(document))
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def _mutate(document, random):
    """Mostly keeps a value's type, so that the change gets past the schema."""
    for _ in range(_pick([1, 1, 2, 3], random)):
        places = list(_places(document))
        # By field first, or the many bands would get most of the changes.
        field = _pick(list(dict.fromkeys(name for name, _, _ in places)), random)
        _, holder, key = _pick([place for place in places if place[0] == field], random)
        value, way = holder[key], random.random()
        if way < 0.05:
            del holder[key]
        elif way < 0.15:
            holder[key] = copy.deepcopy(_pick([*WHOLE, *REAL, *TEXT, *OTHER], random))
        elif way < 0.3:
            alike = [h[k] for _, h, k in places if type(h[k]) is type(value)]
            holder[key] = copy.deepcopy(_pick(alike, random))
        elif isinstance(value, list):
            holder[key] = copy.deepcopy(_pick([value[1:], value[::-1], value * 2], random))
        else:
            choices = {int: WHOLE, float: REAL, str: TEXT}.get(type(value), OTHER)
            holder[key] = copy.deepcopy(_pick(choices, random))


def _places(holder, field=""):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        name = key if isinstance(holder, dict) else f"{field}[]"
        yield name, holder, key
        if isinstance(value, dict | list):
            yield from _places(value, name)


def _scrambled(content, random):
    content = bytearray(content)
    for _ in range(random.integers(1, 4) if content else 0):
        content[random.integers(len(content))] = _pick([0, 127, 255, random.integers(256)], random)
    return bytes(content[: random.integers(len(content) + 1)] if random.random() < 0.1 else content)


def _pick(choices, random):
    return choices[random.integers(len(choices))]
