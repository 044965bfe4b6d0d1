"""Which responses a run estimates, and the band and the model of each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..mapping.map_file import MapFile
from ..mapping.plot_predictions import OBSERVED
from ..mapping.response_columns import carried_responses, of_response
from ..names import listing, name_key
from ..tables.columns import find_column, measurements
from ..tables.parts import require_parts
from ..tables.plot_table import warn_of_lost_plots
from .evidence import Response
from .settings import AreaSettings


def read_responses(table: pd.DataFrame, settings: AreaSettings) -> list[Response]:
    """Those that held-out predictions carry, or else the columns that the settings name."""
    if name_key(settings.observed) == name_key(settings.predicted):
        raise InputError(f"'{settings.observed}' is both OBSERVED and PREDICTED. Change one.")
    carried = carried_responses(table) if name_key(settings.observed) == OBSERVED else {}
    first = next(iter(carried), None) or find_column(table, settings.observed)
    responses = [Response(first, table, _observed(table, settings.observed))]
    for name, is_part in list(carried.items())[1:]:
        own = of_response(table, name)
        responses.append(Response(name, own, _observed(own, OBSERVED), is_part))
    parts = [find_column(table, name) for name in settings.parts]
    for name in dict.fromkeys([find_column(table, n) for n in settings.more_responses] + parts):
        if name != first and name not in carried:
            own = of_response(table, name)
            responses.append(Response(name, own, _observed(table, name), name in parts))
    require_parts(
        first, responses[0].observed, {r.name: r.observed for r in responses if r.is_part}
    )
    return responses


def bands_of(responses: Sequence[Response], bands: Sequence[MapFile]) -> list[MapFile]:
    """Each response's band, by its name. A lone response may also take the first."""
    named = {name_key(band.name): band for band in bands}
    if len(responses) == 1:
        return [named.get(name_key(responses[0].name), bands[0])]
    if missing := [each.name for each in responses if name_key(each.name) not in named]:
        raise InputError(
            f"MAP has no band named {listing(missing)}. It has: {listing(b.name for b in bands)}. "
            "Give the map that the model of these responses made."
        )
    return [named[name_key(each.name)] for each in responses]


def _observed(table: pd.DataFrame, column: str) -> Floats:
    observed = measurements(table, column, is_response=True)
    warn_of_lost_plots(np.isnan(observed), "no observed value")
    return observed
