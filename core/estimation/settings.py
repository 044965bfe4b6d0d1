"""What the user says about an area estimate."""

from __future__ import annotations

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
        A zone with fewer sampling units gets the map's own mean, and no interval.
    design
        Whether the plots are a probability sample: ``"auto"``, ``"probability"`` or ``"other"``.
    radius
        Of plots that are points and were not sampled by Standwise, in metres.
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

    @property
    def stated(self) -> StatedDesign:
        return StatedDesign(self.group, self.stratum, self.weight, self.design)
