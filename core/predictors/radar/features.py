"""Radar predictors: power is filtered on the radar's own pixels, resampled, and then combined."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...catalog import find_key
from ...errors import InputError
from ...names import listing
from ...raster.grid import Grid
from ..node import Node, Predictor
from ..own_grid import OnOwnGrid
from .catalog import (
    DECOMPOSITION,
    DEFAULT_RADAR_FEATURES,
    FILTER_WINDOW,
    LOOKS,
    RADAR_FEATURES,
    RADAR_UNITS,
    SPECKLE_FILTER,
)
from .channels import Channels, find_channels
from .nodes import FORMULAS, Decomposition, Despeckled, Power, RadarFeature
from .units import settle_units


@dataclass(frozen=True)
class _Filters:
    kind: str
    window: int
    looks: float
    mean_window: int
    resampling: str

    def power(self, node: Node) -> Node:
        if self.kind != "none":
            node = Despeckled(node, self.window, self.looks if self.kind == "lee" else 0.0)
        return self._finish(node)

    def element(self, node: Node) -> Node:
        """Lee's filter would weigh each element of a matrix differently, and so break it."""
        return self._finish(Despeckled(node, self.window))

    def _finish(self, node: Node) -> Node:
        smoothed = node if self.mean_window == 1 else Despeckled(node, self.mean_window)
        return OnOwnGrid(smoothed, self.resampling)


def radar_predictors(
    bands: Sequence[Predictor],
    grid: Grid,
    features: Sequence[str] = (),
    *,
    polarisations: Sequence[str] = (),
    radar_units: str = "auto",
    speckle_filter: str = "lee",
    filter_window: int = int(FILTER_WINDOW.default),
    looks: float = float(LOOKS.default),
    mean_window: int = 1,
    calibration: float = 0.0,
    resampling: str = "auto",
) -> list[Predictor]:
    """`HH_db`, `HH_HV_ratio` and so on, from the bands of a radar image whose own grid is `grid`.

    With no `features`, those of the defaults that the bands allow.
    """
    asked = [find_key(RADAR_FEATURES, feature, "radar feature") for feature in features]
    kind = find_key(SPECKLE_FILTER.choices, speckle_filter, "speckle filter")
    units = find_key(RADAR_UNITS.choices, radar_units, "radar unit")
    channels = find_channels(bands, polarisations)
    looks = 1.0 if channels.is_complex else looks
    found = settle_units(channels, grid, units, calibration)
    filters = _Filters(kind, filter_window, float(looks), mean_window, resampling)
    powers = {
        name: filters.power(Power(node, found[name], float(calibration)))
        for name, node in channels.intensities.items()
    }
    predictors = []
    for feature in dict.fromkeys(asked or DEFAULT_RADAR_FEATURES):
        groups = _groups(feature, channels)
        if asked and not groups:
            raise _lacking(feature, channels)
        for group in groups:
            node: Node
            if feature in DECOMPOSITION:
                # Zeros stay in: they scale all four means alike, which changes no result.
                diagonal = (channels.intensities[name] for name in group)
                elements = *diagonal, *channels.couplings[group[0], group[1]]
                c11, c22, real, imaginary = map(filters.element, elements)
                node = Decomposition(feature, (c11, c22, real, imaginary))
            else:
                node = RadarFeature(feature, tuple(powers[name] for name in group))
            predictors.append(Predictor("_".join([*group, feature]), node))
    return predictors


def _groups(feature: str, channels: Channels) -> Sequence[tuple[str, ...]]:
    """Each set of channels that gives the feature."""
    names = channels.intensities
    if feature in DECOMPOSITION:
        return list(channels.couplings)
    if (feature, 1) in FORMULAS:
        return [(name,) for name in names]
    if (feature, 3) in FORMULAS and channels.pairs and {"HH", "VV"} <= set(names):
        return [("HH", "VV", channels.pairs[0][1])]
    return channels.pairs


def _lacking(feature: str, channels: Channels) -> InputError:
    need = (
        "the phase: two complex channels, or the bands C11, C12_real, C12_imag and C22"
        if feature in DECOMPOSITION
        else "one each of HH and HV, or of VV and VH"
    )
    return InputError(
        f"The radar feature '{feature}' needs {need}. The image has "
        f"{listing(channels.intensities)}. Say what its bands are with POLARISATIONS."
    )
