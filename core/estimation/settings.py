"""What the user says about an area estimate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..mapping.plot_predictions import OBSERVED, PREDICTED
from ..tables.design_columns import StatedDesign


@dataclass(frozen=True)
class AreaSettings:
    """The settings of an area estimate.

    Parameters
    ----------
    observed, predicted
        The plots' columns of field values and of held-out predictions. If `predicted` is empty, the
        map's own values at the plots are taken.
    group, weight, stratum
        The plots' columns of clusters, design weights and strata, if they do not carry their
        design.
    zone_field
        The zones' column of names.
    units
        ``"Mg/ha"``, ``"kg/ha"``, ``"m3/ha"``, ``"m2/ha"`` or ``"other"``. ``"auto"`` reads them
        from a name such as ``agb_mg_ha``.
    carbon_fraction, root_to_shoot
        Carbon is biomass × `carbon_fraction` × (1 + `root_to_shoot`).
    confidence
        The level of the intervals, in per cent.
    min_plots
        A zone with fewer sampling units gets no design-based estimate, only the model-based one.
    design
        Whether the plots are a probability sample: ``"auto"``, ``"probability"`` or ``"other"``.
    radius
        Of plots that are points and were not sampled by Standwise, in metres.
    by
        A column of the plots' classes, such as the owner, that each get their own estimate.
    plot_zone
        The plots' column of zone names, where their places cannot tell. By default `zone_field`.
    predictors
        Columns of both the plots and the population, to fit a linear regression on.
    population_area, population_weight
        The population's columns of the hectares that a row stands for (by default ``area_ha``, if
        it is there), and of weights that are no hectares.
    observed_se
        The plots' column of standard errors, where each row is a whole zone's estimate.
    more_responses, parts
        Further columns of field values; and those that add up to `observed`, as their estimates
        then do. Held-out predictions carry their own.
    thresholds
        Values of the response, for the share of the area above each. By default, round ones.
    register
        The zones' column of totals from another source, to compare the estimates with.
    """

    observed: str = OBSERVED
    predicted: str = PREDICTED
    group: str = ""
    weight: str = ""
    stratum: str = ""
    zone_field: str = ""
    units: str = "auto"
    carbon_fraction: float = 0.47
    root_to_shoot: float = 0.0
    confidence: float = 95
    min_plots: int = 5
    design: str = "auto"
    radius: float = 0
    by: str = ""
    plot_zone: str = ""
    predictors: Sequence[str] = ()
    population_area: str = ""
    population_weight: str = ""
    observed_se: str = ""
    more_responses: Sequence[str] = ()
    parts: Sequence[str] = ()
    thresholds: Sequence[float] = ()
    register: str = ""

    @property
    def stated(self) -> StatedDesign:
        return StatedDesign(self.group, self.stratum, self.weight, self.design)
