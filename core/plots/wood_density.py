"""Each tree's wood density: its own, or that of its species, genus, family or plot."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import InputError
from ..execution.runtime import settled
from ..names import listing, name_key
from ..records import require
from ..tables.columns import numbers
from .tree_list import TreeList, coded, columns_named, label_key

LEVELS = ("tree", "species", "genus", "family", "stated", "plot")
_RANKS = ["species", "genus", "family"]
_POSSIBLE = (0.05, 1.6)
_DENSITY, _SD, _RECORDS = "wooddensity|wsg|wd|meanwd", "(wooddensity|wsg|wd)?sd|sdwd", "n|nind"
_LATIN_NAME = re.compile(r"\w+ \w+(a|us|um|is|i|ens|ans|es|ex|or|ense|ale)\b")


@dataclass(frozen=True, eq=False)
class Densities:
    """For each tree, in g/cm³."""

    values: Floats
    levels: Integers  # where in `LEVELS` it was found
    taxa: Integers  # trees of one number share their error
    shared_errors: Floats
    own_errors: Floats


def wood_densities(
    trees: TreeList, plots: Integers, table: pd.DataFrame | None, stated: float = 0, sd: float = 0
) -> Densities:
    """`stated` is for trees whose taxon is not in `table`; `sd` is for values that have none."""
    values = np.full(len(plots), np.nan)
    if trees.wood_density:
        values = trees.measured(trees.wood_density, "wood density").copy()
    levels, taxa = np.zeros(len(plots), int), np.zeros(len(plots), int)
    shared, own = np.zeros(len(plots)), np.where(np.isnan(values), 0.0, sd)
    names = pd.DataFrame({"species": [""]})
    if table is not None and columns_named(table, _DENSITY) and np.isnan(values).any():
        taxa, names = _taxa(trees)
        found, gaps = _looked_up(names, _records(table, trees.species), sd), np.isnan(values)
        for target, column in (
            (values, "mean"),
            (levels, "level"),
            (shared, "shared"),
            (own, "own"),
        ):
            target[gaps] = found[column].to_numpy()[taxa[gaps]]
    trees.refuse(
        (values < _POSSIBLE[0]) | (values > _POSSIBLE[1]),
        "The wood density is not a possible value in g/cm³",
        "Divide values in kg/m³ by 1000.",
    )
    if (gaps := np.isnan(values)).any():
        lacking = listing(filter(None, names["species"].to_numpy()[np.unique(taxa[gaps])]), 10)
        if stated:
            require(stated >= _POSSIBLE[0], f"No wood has the density {stated:g} g/cm³.")
            values[gaps], shared[gaps], taxa[gaps] = stated, sd, taxa.max() + 1
        elif gaps.mean() > 0.5:
            raise InputError(
                f"There is no wood density for {gaps.mean():.0%} of the trees"
                f"{f', such as {lacking}' * bool(lacking)}. Give a species table with the column "
                "'wood_density' for them, or one value in WOOD_DENSITY."
            )
        else:
            means = pd.Series(values).groupby(plots).transform("mean").fillna(np.nanmean(values))
            spread = np.nanstd(values)
            values[gaps], shared[gaps] = means[gaps], spread
        levels[gaps] = LEVELS.index("stated" if stated else "plot")
        if lacking:
            settled("Species without a wood density", lacking)
    shares = zip(LEVELS, np.bincount(levels, minlength=len(LEVELS)) / len(levels), strict=True)
    settled("Wood density of the trees", ", ".join(f"{k} {v:.1%}" for k, v in shares if v))
    return Densities(values, levels, taxa, shared, own)


def _taxa(trees: TreeList) -> tuple[Integers, pd.DataFrame]:
    """A number for each tree's taxon, and the taxa's species, genus and family."""
    fields = dict(zip(_RANKS, (trees.species, trees.genus, trees.family), strict=True))
    require(any(fields.values()), "Choose the field of the tree list that holds the species.")
    taxa, parts = np.zeros(len(trees.rows), int), {}
    for rank, field in fields.items():
        codes, names = _names(trees.table, field)
        parts[rank] = codes[trees.rows], names
        taxa = pd.factorize(taxa * (len(names) + 1) + codes[trees.rows] + 1)[0]
    firsts = np.unique(taxa, return_index=True)[1]
    return taxa, pd.DataFrame(
        {rank: names[codes[firsts]] for rank, (codes, names) in parts.items()}
    )


def _names(table: pd.DataFrame, field: str) -> tuple[Integers, np.ndarray]:
    codes, names = coded(table, field) if field else (np.full(len(table), -1), [])
    return codes, np.array(
        [*(" ".join(label_key(n).replace("_", " ").split()) for n in names), ""], object
    )


def _records(table: pd.DataFrame, species: str) -> pd.DataFrame:
    """The table's rows that have a density, under plain names."""
    offered = {name_key(str(name)): name for name in table}
    fields = {rank: offered.get(rank, "") for rank in _RANKS}
    fields["species"] = offered.get(name_key(species), fields["species"])
    require(any(fields.values()), "The species table needs a column species, genus or family.")
    records = pd.DataFrame(index=range(len(table)))
    for rank, field in fields.items():
        codes, names = _names(table, field)
        records[rank] = names[codes]
    for name, pattern in (("mean", _DENSITY), ("sd", _SD), ("n", _RECORDS)):
        found = columns_named(table, pattern)
        records[name] = numbers(table, found[0]) if found else np.nan
    records = records.dropna(subset="mean")
    if not (fields["genus"] or fields["family"]):
        # A database has many records of a species, but a short table with two has a slip.
        distinct = records[records["species"] != ""].drop_duplicates(["species", "mean"])
        twice = listing(distinct["species"][distinct["species"].duplicated()])
        require(not twice, f"The species table lists '{twice}' twice. Keep one row.")
    return records


def _completed(names: pd.DataFrame, is_latin: bool) -> pd.DataFrame:
    """With whole binomials as species, and their first word as the genus where none is given."""
    species, genus = names["species"], names["genus"]
    is_epithet = (genus != "") & (species != "") & ~species.str.contains(" ")
    first_words = species.str.replace(" .*", "", regex=True) if is_latin else ""
    return names.assign(
        short=species,
        species=species.mask(is_epithet, genus + " " + species),
        genus=genus.mask(genus == "", first_words),
    )


def _looked_up(names: pd.DataFrame, records: pd.DataFrame, sd: float) -> pd.DataFrame:
    """For each taxon its `mean`, `level`, and `shared` and `own` errors."""
    # Red oak and red maple are no genus.
    is_latin = (records["genus"] != "").any() or records["species"].str.match(
        _LATIN_NAME
    ).mean() > 0.6
    names, records = _completed(names, is_latin), _completed(records, is_latin)
    named = records[(records["genus"] != "") & (records["family"] != "")]
    families = named.groupby("genus")["family"].first()
    names["family"] = names["family"].mask(names["family"] == "", names["genus"].map(families))
    # A code or a common name may stand beside its genus in one table and alone in the other.
    unique = records[records["short"] != ""].groupby("short")["species"].agg(["first", "nunique"])
    alone = names["short"].map(unique["first"][unique["nunique"] == 1])
    usable = ~names["species"].isin(records["species"]) & alone.notna()
    usable &= (names["short"] == names["species"]) | (alone == names["short"])
    names["species"] = names["species"].mask(usable, alone)
    found = pd.DataFrame({"mean": np.nan, "level": 0, "shared": 0.0, "own": 0.0}, names.index)
    below, spread = records.iloc[:0], sd
    for rank in _RANKS:
        # A row for the rank itself comes before the mean of its members.
        direct, records = records[records[rank] != ""], records[records[rank] == ""]
        members = below[(below[rank] != "") & ~below[rank].isin(direct[rank])]
        deviations = below[below[rank] != ""].groupby(rank)["mean"].var().dropna()
        if rank != "species":
            between = deviations.mean() if len(deviations) else below["mean"].var()
            spread = float(np.sqrt(spread**2 + np.nan_to_num(between)))
        rows = pd.concat([direct, members.assign(sd=np.nan, n=np.nan)])
        known = rows.groupby(rank).agg({"mean": "mean", "sd": "mean", "n": "sum"})
        match = known.reindex(names[rank]).set_axis(names.index)
        new = found["mean"].isna() & match["mean"].notna()
        total = match["sd"].astype(float).fillna(spread)
        count = match["n"].astype(float).clip(lower=1) if rank == "species" else 1.0
        shares = {"shared": total / np.sqrt(count), "own": total * np.sqrt(1 - 1 / count)}
        found.loc[new] = match.assign(level=LEVELS.index(rank), **shares).loc[new, list(found)]
        above = rows[_RANKS].where(rows[_RANKS] != "").groupby(rank).first().fillna("")
        below = known.join(above).reset_index()
    return found
