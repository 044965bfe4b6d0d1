"""The stand map: the user's polygons, each with its recommended estimates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Array, Floats
from ..raster.shapes import enclosed_area, read_shapes
from ..tables.features import Features
from ..units import Unit
from .area import zone_names
from .table import zone_rows

_PER_HECTARE = {"mean": "mean", "se": "se", "low": "ci_low", "high": "ci_high"}
_TOTALS = ("total", "total_low", "total_high")


def stand_layer(
    polygons: Features, field: str, estimates: Sequence[tuple[pd.DataFrame, Unit]]
) -> Features:
    """Polygons of one zone divide its totals by their sizes, so that a column can be summed."""
    names = pd.Series(zone_names(polygons.table, field))
    shares = _shares_of_zone(polygons, names)
    columns: dict[str, Array] = {}
    for table, unit in estimates:
        rows, response = zone_rows(table).set_index("zone").loc[names], table.response.iloc[0]
        columns.setdefault("estimated_ha", rows.area_ha.to_numpy() * shares)
        own = {name: rows[column].to_numpy() for name, column in _PER_HECTARE.items()}
        own |= {name: rows[name].to_numpy() * shares for name in _TOTALS}
        if unit.tonnes:
            own["carbon_t"] = rows.carbon_t.to_numpy() * shares
        own |= {"plots": rows.n.to_numpy(), "estimator": rows.estimator.to_numpy()}
        columns |= {f"{response}_{name}": values for name, values in own.items()}
    return polygons.with_columns(pd.DataFrame(columns))


def _shares_of_zone(polygons: Features, names: pd.Series) -> Floats:
    sizes, divided = np.ones(len(names)), names.duplicated(keep=False).to_numpy()
    if divided.any():
        shapes = read_shapes(polygons.take(divided), polygons.crs, "zones")
        sizes[divided] = [enclosed_area(shape.edges) for shape in shapes]
    return (sizes / pd.Series(sizes).groupby(names).transform("sum")).to_numpy()
