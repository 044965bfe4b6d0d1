"""Which plots are held out together. No plan ever parts a cluster or a pixel."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Booleans, Integers
from ..catalog import find_key
from ..errors import InputError
from ..execution.runtime import info, journalled, warn
from ..fitting.folds import assign_folds, whole_units
from ..survey.design import centres
from ..survey.frame import Frame
from ..tables.plot_table import PlotTable
from .catalog import FOLDS, MAX_FOLDS, MAX_REPEATS, MAX_SPLITS, REPEATS, TEST_SHARE, VALIDATIONS
from .spatial import AREA_POINTS, Layout, deal

NEVER_TESTED = -1
MIN_TRAINING_PLOTS = 2
_MIN_SITES = 4
# With this share of blocks to plots, at least half the plots are alone in theirs.
_NEARLY_ALL = 0.75


class Split(NamedTuple):
    repeat: int
    fold: int


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """The folds of one table."""

    kind: str  # a key of `VALIDATIONS`, never "auto"
    folds: Integers  # (repeats, plots); a hold-out's training plots are NEVER_TESTED
    groups: Integers | None  # what inner tuning keeps whole, also in the final fit
    description: str  # a phrase, such as "10-fold cross-validation, repeated 5 times"
    notes: tuple[str, ...] = ()  # why these folds
    seed: int = 0

    @property
    def repeats(self) -> int:
        return len(self.folds)

    @cached_property
    def splits(self) -> list[Split]:
        return [
            Split(repeat, fold)
            for repeat, folds in enumerate(self.folds)
            for fold in np.unique(folds[folds != NEVER_TESTED]).tolist()
        ]

    def tested(self, split: Split) -> Booleans:
        """The plots that `split` holds out. All the others train."""
        return self.folds[split.repeat] == split.fold

    @cached_property
    def test_sizes(self) -> Integers:
        return np.array([np.count_nonzero(self.tested(split)) for split in self.splits], dtype=int)

    @cached_property
    def split_numbers(self) -> Integers:
        """`folds`, with each fold numbered by its place in `splits`."""
        numbers = np.full(self.folds.shape, NEVER_TESTED)
        for number, split in enumerate(self.splits):
            numbers[split.repeat, self.tested(split)] = number
        return numbers

    def take(self, plots: Integers | Booleans) -> SplitPlan:
        """The same folds, for some of the plots."""
        groups = None if self.groups is None else self.groups[plots]
        return replace(self, folds=self.folds[:, plots], groups=groups)


@dataclass(frozen=True, eq=False)
class Validation:
    """What the user asks for; `design` fits it to a table.

    >>> table = PlotTable(np.eye(6), np.arange(6.0), tuple("abcdef"), "agb", np.arange(6))
    >>> Validation(folds=3, repeats=2).design(table).description
    '3-fold cross-validation, repeated 2 times'
    """

    kind: str = "auto"
    folds: int = FOLDS
    repeats: int = REPEATS
    seed: int = 0
    test_share: float = TEST_SHARE  # of a hold-out
    frame: Frame | None = None  # the area to map; by default the hull of the plots

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", find_key(VALIDATIONS, self.kind, "validation"))
        if not (2 <= self.folds <= MAX_FOLDS and 1 <= self.repeats <= MAX_REPEATS):
            raise InputError(
                f"FOLDS must be from 2 to {MAX_FOLDS:,}, and REPEATS from 1 to {MAX_REPEATS:,}."
            )
        if not 0 < self.test_share < 1:
            raise InputError("The share of plots held out must lie between 0 and 1.")

    @journalled
    def design(self, table: PlotTable) -> SplitPlan:
        """The folds. The log says which they are, and warns if they may be too good."""
        plan, caution = self._plan(table)
        info(" ".join([f"Validation: {plan.description}.", *plan.notes]))
        if caution:
            warn(caution)
        return replace(plan, seed=self.seed)

    def tuning_groups(self, table: PlotTable) -> Integers | None:
        """`SplitPlan.groups`, for a fit to all the plots that is not validated."""
        return self._plan(table)[0].groups

    def _plan(self, table: PlotTable) -> tuple[SplitPlan, str]:
        named = table.survey is not None and table.survey.units_from == "user"
        if self.kind == "group" and not (named or table.design.clustered):
            raise InputError("Grouped validation needs the column of groups. Set GROUP.")
        units = np.arange(len(table.y)) if table.groups is None else table.groups
        units = np.unique(units, return_inverse=True)[1]
        if not units.any():
            raise InputError(
                "All plots are in one group or one pixel, so none can be held out. Choose a "
                "GROUP column that tells clusters of plots apart, or leave it empty."
            )
        located, layout = self._layout(table, units)
        if self.kind == "spatial" and layout is None:
            raise InputError(
                f"Spatial validation needs plots at {_MIN_SITES} or more places. Use a layer "
                "with geometries and a CRS, or another VALIDATION."
            )
        crowding = _crowding(layout) if layout else ""
        spatial = self.kind == "spatial" or (self.kind == "auto" and not named)
        plan = self._random(table, units)
        if layout and crowding and spatial:
            blocked = self._spatial(layout, located, units, crowding)
            # Where most plots are best held out alone, there are no clusters to part.
            blocks = len(np.unique(np.asarray(blocked.groups)))
            if blocks < _NEARLY_ALL * (units.max() + 1) or blocks <= self.folds:
                plan = blocked
            else:
                crowding = ""
        _require_workable(plan)

        if self.kind == "spatial" and not crowding:
            note = "The plots are spread over the area, so random folds already match the map."
            plan = replace(plan, notes=(*plan.notes, note))
        caution = (
            f"The {'groups' if table.design.clustered else 'plots'} are {crowding}, so these "
            "scores may flatter the map. Spatial validation allows for that."
        )
        return plan, caution if crowding and not spatial else ""

    def _layout(self, table: PlotTable, units: Integers) -> tuple[Booleans, Layout | None]:
        """Which units have a position, and how those lie."""
        if table.design.places is None:
            return np.zeros(units.max() + 1, dtype=bool), None
        sites = centres(table.design.places, units)
        located = np.isfinite(sites).all(axis=1)
        sites = sites[located]
        if len(np.unique(sites, axis=0)) < _MIN_SITES:
            return located, None
        frame = self.frame or Frame.hull_of(sites)
        return located, Layout(sites, frame.points[:AREA_POINTS], table.design.width)

    def _random(self, table: PlotTable, units: Integers) -> SplitPlan:
        grouped = table.design.clustered
        count = int(units.max()) + 1
        seeds = _seeds(self.seed, self.repeats)
        notes: tuple[str, ...] = ()
        if table.groups is not None:
            together = "one group or pixel" if grouped else "one pixel"
            notes = (f"Plots of {together} are held out together, also in tuning.",)

        if self.kind == "holdout":
            folds = np.array([_hold_out(units, self.test_share, seed) for seed in seeds])
            name = f"a hold-out of {np.mean(folds == 0):.0%} of the plots"
            return SplitPlan("holdout", folds, table.groups, _repeated(name, self.repeats), notes)
        if self.kind == "loo" or count <= self.folds:
            name = f"leave-one-{'group-' if grouped else ''}out cross-validation"
            kind = "group" if grouped and self.kind != "loo" else "loo"
            return SplitPlan(kind, units[None], table.groups, name, notes)
        folds = np.array([_random_folds(table, self.folds, seed) for seed in seeds])
        name = _repeated(f"{self.folds}-fold {'grouped ' * grouped}cross-validation", self.repeats)
        return SplitPlan("group" if grouped else "kfold", folds, table.groups, name, notes)

    def _spatial(self, layout: Layout, located: Booleans, units: Integers, why: str) -> SplitPlan:
        block_of_unit = np.empty(len(located), dtype=np.int64)
        block_of_unit[located], distance = layout.blocks(self.folds)
        # A unit with no position is a block of its own.
        block_of_unit[~located] = block_of_unit[located].max() + 1 + np.arange((~located).sum())
        sizes = np.bincount(block_of_unit)
        random = np.random.default_rng(self.seed)
        deals = [deal(sizes, self.folds, random if i else None) for i in range(self.repeats)]
        # Few blocks can be dealt in few ways, and a repeat of the same folds adds nothing.
        distinct = {_partition(fold_of_block): fold_of_block for fold_of_block in deals}
        blocks = block_of_unit[units]
        folds = np.array([fold_of_block[blocks] for fold_of_block in distinct.values()])
        name = _repeated(f"{folds.max() + 1}-fold spatial cross-validation", len(folds))
        note = (
            f"The plots are {why}, so they are held out in {len(sizes)} blocks, also in tuning. "
            f"The median distance to the nearest training plot is {distance:,.0f} m for held-out "
            f"plots, and {np.median(layout.from_area):,.0f} m over the area."
        )
        return SplitPlan("spatial", folds, blocks, name, (note,))


def sampling_plan(table: PlotTable, scoring: SplitPlan) -> SplitPlan:
    """The folds whose residuals an area estimate needs: random ones, of whole sampling units.

    A held-out unit is then like any place that was not drawn. Spatial folds would hold out a whole
    stand that the final map has learnt, and a hold-out tests too few plots. Tuning keeps the groups
    of the `scoring` plan, as the final fit does.
    """
    folds = _random_folds(table, FOLDS, _seeds(scoring.seed, 1)[0])
    return replace(scoring, kind="kfold", folds=folds[None], notes=())


def _seeds(seed: int, repeats: int) -> list[int]:
    return np.random.default_rng(seed).integers(2**31, size=repeats).tolist()


def _random_folds(table: PlotTable, folds: int, seed: int) -> Integers:
    """Each stratum is dealt out over the folds, so that none is ever held out whole."""
    plots = len(table.y)
    units = whole_units(plots, table.groups)
    if units.max() < folds:
        return units
    if table.design.strata is None:
        return assign_folds(plots, folds, table.groups, seed)
    strata = table.design.stratum_numbers[np.unique(units, return_index=True)[1]]
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    return (np.argsort(order) % folds)[units]


def _crowding(layout: Layout) -> str:
    return "clustered" if layout.clustered else "adjacent" if layout.adjacent else ""


def _hold_out(units: Integers, share: float, seed: int) -> Integers:
    """Fold 0 for whole units that hold about `share` of the plots."""
    sizes = np.bincount(units)
    order = np.random.default_rng(seed).permutation(len(sizes))
    last = np.abs(np.cumsum(sizes[order])[:-1] - share * len(units)).argmin()
    return np.where(np.isin(units, order[: last + 1]), 0, NEVER_TESTED)


def _partition(folds: Integers) -> bytes:
    """Equal for two assignments that differ only in how the folds are numbered."""
    _, first, members = np.unique(folds, return_index=True, return_inverse=True)
    return first[members].tobytes()


def _repeated(name: str, repeats: int) -> str:
    return f"{name}, repeated {repeats} times" if repeats > 1 else name


def _require_workable(plan: SplitPlan) -> None:
    if len(plan.splits) > MAX_SPLITS:
        raise InputError(
            f"This validation would fit each method {len(plan.splits):,} times; the limit is "
            f"{MAX_SPLITS:,}. Use k-fold validation, with fewer FOLDS or REPEATS."
        )
    if plan.folds.shape[1] - plan.test_sizes.max() < MIN_TRAINING_PLOTS:
        raise InputError(
            f"A fold leaves fewer than {MIN_TRAINING_PLOTS} plots to train on. Hold out fewer "
            "plots, or choose a GROUP column with smaller groups."
        )
