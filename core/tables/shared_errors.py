"""Errors that plots share, such as an allometric equation's, as columns that travel with them.

`sw_shared_2_agb_mg_ha` is the change in each plot's `agb_mg_ha` for one standard deviation of
factor 2. Factors are independent, and in one table a number means one factor for every response.
So the variance that they add to a mean is the sum of the squares of these columns' means.
"""

from __future__ import annotations

import re

import pandas as pd

from ..names import name_key

_SHARED = re.compile(r"sw_shared_(\d+)_(.+)", re.DOTALL)


def shared_column(factor: int, response: str) -> str:
    return f"sw_shared_{factor}_{response}"


def shared_columns(table: pd.DataFrame, response: str) -> dict[int, str]:
    """The columns of the factors of `response`, by the factors' numbers.

    >>> shared_columns(pd.DataFrame(columns=["sw_shared_1_agb", "sw_shared_1_volume"]), "AGB")
    {1: 'sw_shared_1_agb'}
    """
    found = ((name, _SHARED.fullmatch(name_key(str(name)))) for name in table)
    return {
        int(parts[1]): name for name, parts in found if parts and parts[2] == name_key(response)
    }
