"""Input parameters. Each knows its QGIS definition and how to read its value for core.

Every factory takes (name, label, help), then its own arguments, then `optional` and `advanced`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...core.catalog import Setting
from ...core.names import split_names
from . import reading
from .declarations import Parameter
from .declarations import Result as Result
from .nodata import NODATA

if TYPE_CHECKING:
    pass

Kind = Qgis.ProcessingSourceType


def raster(name: str, label: str, help: str, **flags: Any) -> Parameter:
    """Reads as a `Source`."""
    define = QgsProcessingParameterRasterLayer
    return Parameter(name, label, help, define, reading.raster, companions=(NODATA,), **flags)


def rasters(name: str, label: str, help: str, **flags: Any) -> Parameter:
    """Reads as a list of `Source`."""
    define = partial(QgsProcessingParameterMultipleLayers, layerType=Kind.Raster)
    return Parameter(name, label, help, define, reading.rasters, (), companions=(NODATA,), **flags)


def bands(
    name: str, label: str, help: str, parent: str, many: bool = True, **flags: Any
) -> Parameter:
    """Reads as a list of band numbers."""
    define = partial(
        QgsProcessingParameterBand, parentLayerParameterName=parent, allowMultiple=many
    )
    return Parameter(name, label, help, define, reading.bands, (), **flags)


def layer(
    name: str, label: str, help: str, kinds: Sequence[Any] = (Kind.Vector,), **flags: Any
) -> Parameter:
    """Reads as `Features`. By default any vector layer or plain table."""
    define = partial(QgsProcessingParameterFeatureSource, types=list(kinds))
    return Parameter(name, label, help, define, reading.features, **flags)


def area(name: str, label: str, help: str, **flags: Any) -> Parameter:
    """A raster or polygons: reads as a `Source` or as `Features`."""
    define = partial(QgsProcessingParameterMapLayer, types=[Kind.Raster, Kind.VectorPolygon])
    return Parameter(name, label, help, define, reading.area, companions=(NODATA,), **flags)


def extent(name: str, label: str, help: str, **flags: Any) -> Parameter:
    """Reads as `Features` with one rectangle."""
    return Parameter(name, label, help, QgsProcessingParameterExtent, reading.extent, **flags)


def crs(name: str, label: str, help: str, **flags: Any) -> Parameter:
    """Reads as WKT."""
    return Parameter(name, label, help, QgsProcessingParameterCrs, reading.crs, "", **flags)


def field(
    name: str, label: str, help: str, parent: str, default: str | None = None, **flags: Any
) -> Parameter:
    """A column of any type, since QGIS loads CSV columns as text. Reads as its name."""
    define = partial(
        QgsProcessingParameterField, defaultValue=default, parentLayerParameterName=parent
    )
    return Parameter(name, label, help, define, partial(reading.column, parent), "", **flags)


def fields(name: str, label: str, help: str, parent: str, **flags: Any) -> Parameter:
    """Reads as a list of column names."""
    define = partial(
        QgsProcessingParameterField, parentLayerParameterName=parent, allowMultiple=True
    )
    return Parameter(name, label, help, define, partial(reading.columns, parent), (), **flags)


def file(
    name: str, label: str, help: str, filter: str = "", folder: bool = False, **flags: Any
) -> Parameter:
    """Reads as a `Path`."""
    kinds = Qgis.ProcessingFileParameterBehavior
    define = partial(
        QgsProcessingParameterFile,
        behavior=kinds.Folder if folder else kinds.File,
        fileFilter=filter,
    )
    return Parameter(name, label, help, define, reading.path, **flags)


def number(
    name: str,
    label: str,
    help: str,
    default: float | None = None,
    minimum: float = -1e30,
    maximum: float = 1e30,
    whole: bool = False,
    **flags: Any,
) -> Parameter:
    kinds = Qgis.ProcessingNumberParameterType
    define = partial(
        QgsProcessingParameterNumber,
        type=kinds.Integer if whole else kinds.Double,
        defaultValue=default,
        minValue=minimum,
        maxValue=maximum,
    )
    return Parameter(name, label, help, define, partial(reading.number, whole), **flags)


def integer(
    name: str, label: str, help: str, default: int | None, minimum: int, maximum: int, **flags: Any
) -> Parameter:
    return number(name, label, help, default, minimum, maximum, whole=True, **flags)


def flag(name: str, label: str, help: str, default: bool = False, **flags: Any) -> Parameter:
    define = partial(QgsProcessingParameterBoolean, defaultValue=default)
    return Parameter(name, label, help, define, reading.flag, False, **flags)


def text(
    name: str, label: str, help: str, default: str | None = None, lines: bool = False, **flags: Any
) -> Parameter:
    define = partial(QgsProcessingParameterString, defaultValue=default, multiLine=lines)
    return Parameter(name, label, help, define, reading.text, "", **flags)


def names(name: str, label: str, help: str, default: str | None = None, **flags: Any) -> Parameter:
    """Typed with commas or semicolons between; reads as a list."""
    return text(name, label, help, default, **flags).but(
        read=lambda call, name: split_names(reading.text(call, name)), unset=()
    )


def choice(
    name: str, label: str, help: str, options: Iterable[str], default: str | None, **flags: Any
) -> Parameter:
    """Reads as one of `options`. Explain them with `.but(meanings=...)`."""
    define = partial(_static_enum, list(options), default, False)
    return Parameter(name, label, help, define, lambda *at: reading.choices(*at)[0], **flags)


def choices(
    name: str,
    label: str,
    help: str,
    options: Iterable[str],
    default: Sequence[str] = (),
    **flags: Any,
) -> Parameter:
    """Reads as a list of `options`. The option `auto`, which a dialog can tick, reads as none."""
    define = partial(_static_enum, list(options), list(default) or None, True)
    return Parameter(name, label, help, define, reading.choices, (), **flags)


def expert(settings: Iterable[Setting]) -> list[Parameter]:
    """An advanced parameter for each setting; `call.settings` reads them back."""
    return [_expert(setting).but(advanced=True) for setting in dict.fromkeys(settings)]


def _expert(setting: Setting) -> Parameter:
    about, default = (setting.name.upper(), setting.label, setting.help), setting.default
    if isinstance(default, bool):
        return flag(*about, default)
    if isinstance(default, str):
        if not setting.choices:
            return text(*about, default)
        words = dict(zip(setting.choices, setting.words, strict=False))
        return choice(*about, setting.choices, default, words=words)
    return number(*about, default, setting.minimum, setting.maximum, isinstance(default, int))


def _static_enum(options: list[str], default: Any, many: bool, name: str, label: str) -> Any:
    return QgsProcessingParameterEnum(name, label, options, many, default, usesStaticStrings=True)


THREADS = integer(
    "THREADS",
    "Threads",
    "0 uses every core. Results do not depend on it.",
    0,
    0,
    1024,
    advanced=True,
)
SCHEDULER = text(
    "SCHEDULER",
    "Dask scheduler address",
    "Runs the work on a cluster's workers, which need Standwise and the same paths to the files.",
    optional=True,
    advanced=True,
)
