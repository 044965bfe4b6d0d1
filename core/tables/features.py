"""A vector layer in memory: plots, trees, zones or a plain table."""

from __future__ import annotations

import struct
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import Booleans
from ..errors import InputError
from ..execution.runtime import warn
from ..names import listing
from .totals import summary_rows

_MOST_SHOWN = 3
_HEADER_BYTES = 28


@dataclass(frozen=True, eq=False)
class Features:
    """Attributes as the source holds them, and a WKB geometry (or None) for each row.

    `geometries` is empty for a plain table. `crs` is WKT, or empty when unknown.
    """

    table: pd.DataFrame
    geometries: tuple[bytes | None, ...] = ()
    crs: str = ""

    def with_columns(self, columns: pd.DataFrame) -> Features:
        """These features with `columns` appended, in place of any that have the same names."""
        taken = {str(name).casefold() for name in columns}
        kept = [name for name in self.table if name.casefold() not in taken]
        added = columns.set_axis(self.table.index)
        return replace(self, table=pd.concat([self.table[kept], added], axis=1))

    def take(self, kept: Booleans) -> Features:
        """Some of the rows."""
        shapes = tuple(compress(self.geometries, kept))
        return replace(self, table=self.table[kept].reset_index(drop=True), geometries=shapes)


def total_rows(features: Features, source: str) -> Booleans:
    """The rows that only sum up others, to be left out. A row with a geometry is never one."""
    found = np.zeros(len(features.table), bool)
    if not (features.geometries and all(features.geometries)):
        found = summary_rows(features.table)
        found &= [not shape for shape in features.geometries] or True
    if found.any():
        rows = features.table[found].head(_MOST_SHOWN).iterrows()
        shown = "; ".join(f"'{listing(cells.dropna(), 4)}'" for _, cells in rows)
        warn(f"Left out {found.sum()} row(s) of {source} that sum up other rows, such as {shown}.")
    return found


def require_whole_shapefile(path: Path) -> None:
    """Readers stop in silence where a part of a shapefile was cut. Its header has its size."""
    if path.suffix.lower() not in (".shp", ".dbf"):
        return
    for part in (path.with_suffix(ending) for ending in (".dbf", ".DBF", ".shp", ".SHP")):
        if part.is_file():
            with part.open("rb") as file:
                header = file.read(_HEADER_BYTES).ljust(_HEADER_BYTES, b"\xff")
            records, start, length = struct.unpack_from("<IHH", header, 4)
            words = int.from_bytes(header[24:28], "big")
            whole = start + records * length if part.suffix.lower() == ".dbf" else 2 * words
            if part.stat().st_size < whole:
                raise InputError(
                    f"'{part.name}' is cut short at byte {part.stat().st_size:,}, so rows are "
                    "missing. Copy or export the shapefile again."
                )
