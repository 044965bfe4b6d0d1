"""A vector layer in memory: plots, trees, zones or a plain table."""

from __future__ import annotations

import csv
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..errors import InputError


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


def require_aligned_cells(path: Path) -> None:
    """Refuse a comma-separated file with a row longer than its header, which readers cut short."""
    if path.suffix.lower() != ".csv" or not path.is_file():
        return
    with path.open(encoding="latin-1", newline="") as lines, suppress(csv.Error):
        rows = csv.reader(lines)
        header = next(rows, [])
        if len(header) < 2 or any(";" in name or "\t" in name for name in header):
            return
        for line, cells in enumerate(rows, start=2):
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"Line {line} of '{path.name}' has more cells than the header. Either numbers "
                    "have decimal commas, so save the table with semicolons, or the header is not "
                    "the first line."
                )
