"""The model file: a ZIP archive of `model.json` and the raw arrays that it describes.

It holds data only, so it is safe to open and independent of library versions.
"""

from __future__ import annotations

import json
import math
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..execution.runtime import warn
from ..files import PathLike, staged
from ..learners.fitted.base import Fitted
from ..records import Decoder, Encoder, require, require_format
from .model import MAX_RESPONSES, Model

FORMAT = "standwise-model"
VERSION = 1
_DOCUMENT = "model.json"
_MAX_DOCUMENT_BYTES = 32 * 2**20
_MAX_PARTS = 16 * MAX_RESPONSES
# Members are written uncompressed, which is fastest. Someone may have repacked them since.
_MAX_INFLATION = 20
_TYPES = ("bool", "uint8", "int32", "uint32", "int64", "float32", "float64")
# What `zipfile` and `json` raise for damaged input.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError, OSError)


def save_model(model: Model, path: PathLike) -> None:
    """The same model always gives the same bytes."""
    if model.fitted.HOLDS_PLOTS:
        warn(
            f"A model of {model.provenance.method} holds the plots' own predictor values, so "
            "anyone who has it and the rasters can find the plots. If their places are "
            "confidential, keep the file to yourself, or use another learner."
        )
    encoder = Encoder()
    document = {"format": FORMAT, "version": VERSION, "model": encoder.encode(model)}
    layouts = {name: [array.dtype.name, array.shape] for name, array in encoder.arrays.items()}
    document |= {"parts": encoder.parts, "arrays": layouts}
    with staged(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, indent=1))
        for name, array in encoder.arrays.items():
            stored = array.astype(array.dtype.newbyteorder("<"), copy=False)
            archive.writestr(zipfile.ZipInfo(name), stored.tobytes())


def load_model(path: PathLike) -> Model:
    """Every part is checked as it is built, so no kernel ever predicts from a faulty one."""
    path = Path(path)
    try:
        require(path.is_file(), "there is no such file")
        with zipfile.ZipFile(path) as archive:
            _require_modest(archive, path.stat().st_size)
            document = _read_document(archive)
            layouts = document["arrays"].items()
            arrays = {name: _read_array(archive, name, layout) for name, layout in layouts}
        return Decoder(Fitted, document["parts"], arrays).decode(document["model"], Model)
    except InputError as error:
        cause = str(error).rstrip(".")
    except PermissionError:
        cause = "you may not read it"
    except _DAMAGE:
        cause = "it is cut short, damaged or another kind of file"
    raise InputError(f"Cannot use '{path.name}' as a model: {cause}. 'Train model' makes one.")


def _require_modest(archive: zipfile.ZipFile, size: int) -> None:
    members = archive.infolist()
    # Other methods inflate without bound, whatever size a member declares.
    bounded = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    require(
        all(member.compress_type in bounded for member in members)
        and sum(member.file_size for member in members) <= _MAX_INFLATION * size + 2**20,
        "it would inflate to far more than its size",
    )


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _read_document(archive: zipfile.ZipFile) -> dict[str, Any]:
    require(archive.getinfo(_DOCUMENT).file_size <= _MAX_DOCUMENT_BYTES, "it is far too large")
    document = json.loads(_read(archive, _DOCUMENT))
    require_format(document, FORMAT, VERSION)
    require(
        isinstance(document["arrays"], dict)
        and isinstance(document["parts"], list)
        and len(document["parts"]) <= _MAX_PARTS,
        "its list of parts is broken",
    )
    return document


def _read_array(archive: zipfile.ZipFile, name: str, layout: Any) -> Array:
    require(isinstance(layout, list) and len(layout) == 2, "an array's description is broken")
    kind, shape = layout
    require(
        kind in _TYPES
        and isinstance(shape, list)
        and len(shape) <= 2
        and all(type(length) is int and 0 <= length < 2**40 for length in shape)
        and math.prod(shape) * np.dtype(kind).itemsize == archive.getinfo(name).file_size,
        "an array is not of the type or size that it claims",
    )
    stored = np.frombuffer(_read(archive, name), np.dtype(kind).newbyteorder("<"))
    return stored.reshape(shape).astype(kind)
