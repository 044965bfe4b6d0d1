"""Whether a list counts trees twice: rows pasted again, or several visits taken for one."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ..arrays import Booleans, Integers
from ..errors import InputError
from .tree_list import TreeList, coded, columns_named

_TREE = "(tree|stem|arbre|tige|baum|arbol|árbol|arvore|árvore|puu|träd)"
_NUMBER = "(id|n|no|nr|nro|num|number|numero|tag|code)"
TREE_NAMES = f"{_NUMBER}?{_TREE}{_NUMBER}?|tag{_NUMBER}?|id|no|nr"
_PARTS_OF_PLOTS = f"(subp|subplot|quadrat|transect){_NUMBER}?"
_VISITS = (
    "(census|visit|cycle|(inv|inventory|meas|survey)?(year|yr|date)|annee|année|jahr|año)(id|no)?"
)
_ROW_KEYS = "o?fid|ogcfid|objectid|field1|unnamed0|"
# Among trees without names, equal rows are common. These patterns of them are not chance.
_RUN, _DISTINCT_IN_RUN, _PAIRS_IN_A_PLOT, _PAIRS_IN_A_LIST = 12, 8, 8, 5
_WAY_OUT = "If they are separate stems, add repeats to CONFIRMED."


def refuse_repeats(trees: TreeList, visits: Integers, places: Integers | None = None) -> None:
    """`visits` numbers each tree's plot and census, and `places` its point, if it has one."""
    if "repeats" in trees.confirmed:
        return
    if not trees.census:
        _refuse_several_visits(trees, visits)
    kinds = _kinds(trees, visits, places)
    is_repeat = pd.Series(kinds).duplicated().to_numpy()
    if is_repeat.any():
        faulty = is_repeat & (
            _has_names(trees, visits, places, ~is_repeat)
            | _in_pairs(kinds, visits)
            | _in_runs(kinds)
        )
        trees.refuse(faulty, "A tree is listed twice: it is repeated", f"Delete these. {_WAY_OUT}")


def _refuse_several_visits(trees: TreeList, plots: Integers) -> None:
    for name in columns_named(trees.table, _VISITS):
        codes, cells = coded(trees.table, name)
        # Dates of one year are one visit.
        years = [next(iter(re.findall(r"(?:19|20)\d\d", cell)), "") for cell in cells]
        keys = years if "date" in name.lower() else cells
        visit = np.append(pd.factorize(np.array(keys, object))[0], -1)[codes[trees.rows]]
        counts = pd.Series(visit[visit >= 0]).groupby(plots[visit >= 0]).nunique()
        if (counts > 1).mean() > 0.1:
            raise InputError(
                f"{(counts > 1).sum()} plots have trees from more than one '{name}', so trees "
                f"would count twice. Choose that column as CENSUS. {_WAY_OUT}"
            )


def _kinds(trees: TreeList, visits: Integers, places: Integers | None) -> Integers:
    """Equal rows get one number. Each column is read only for the rows that are still alike."""
    alike = np.arange(len(visits))
    skipped = {*columns_named(trees.table, _ROW_KEYS), *trees.fields}
    columns = [
        *map(trees.column, trees.fields),
        *(trees.table[name].array for name in trees.table if name not in skipped),
    ]
    kinds = visits.copy() if places is None else _refined(visits, places)
    for column in columns:
        found = _refined(kinds[alike], pd.factorize(column[trees.rows[alike]])[0])
        kinds[alike] = found + kinds.max() + 1
        if not len(alike := alike[np.bincount(found)[found] > 1]):
            break
    return pd.factorize(kinds)[0]


def _refined(groups: Integers, codes: Integers) -> Integers:
    return pd.factorize(groups * (codes.max(initial=0) + 2) + codes + 1)[0]


def _has_names(
    trees: TreeList, visits: Integers, places: Integers | None, distinct: Booleans
) -> Booleans:
    """The trees that have a number or a point which, but for equal rows, is theirs alone."""
    names = [*columns_named(trees.table, TREE_NAMES), *filter(None, [trees.tree_id])]
    keys, is_named = visits, np.full(len(visits), places is not None)
    for name in [*names, *columns_named(trees.table, _PARTS_OF_PLOTS)] if names else ():
        codes = coded(trees.table, name)[0][trees.rows]
        keys = _refined(keys, codes)
        is_named |= (codes >= 0) & (name in names)
    keys = keys if places is None else _refined(keys, places)
    own = keys[distinct & is_named]
    return is_named & (len(own) > 1) & pd.Index(own).is_unique


def _in_pairs(kinds: Integers, visits: Integers) -> Booleans:
    """The trees of plots in which every row stands exactly twice."""
    is_single = np.bincount(kinds)[kinds] != 2
    if not is_single.any():
        return np.full(len(kinds), len(kinds) >= 2 * _PAIRS_IN_A_LIST)
    all_pairs = np.bincount(visits, is_single) == 0
    return (all_pairs & (np.bincount(visits) >= 2 * _PAIRS_IN_A_PLOT))[visits]


def _in_runs(kinds: Integers) -> Booleans:
    """The trees in a run of varied rows that stood earlier in the same order."""
    found = np.zeros(len(kinds), bool)
    if len(kinds) < 2 * _RUN:
        return found
    runs = np.lib.stride_tricks.sliding_window_view(kinds, _RUN)
    hashes = runs @ np.random.default_rng(0).integers(1, 2**62, _RUN)
    starts = np.flatnonzero(pd.Series(hashes).duplicated())
    starts = starts[(np.diff(np.sort(runs[starts])) > 0).sum(axis=1) + 1 >= _DISTINCT_IN_RUN]
    for offset in range(_RUN):
        found[starts + offset] = True
    return found
