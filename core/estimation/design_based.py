"""The rows that rest on the sample design, for zones with enough plots; and `synthetic` ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..execution.runtime import settled
from ..survey import regression
from ..survey.estimators import Estimate, Sample, estimate_mean
from .evidence import Evidence


def design_based_rows(evidence: Evidence, confidence: float, fewest_units: int) -> pd.DataFrame:
    """Indexed by zone."""
    found = [
        (zone, vars(estimate))
        for zone, plots in well_sampled(evidence, fewest_units)
        for estimate in _estimates(evidence, zone, plots, confidence)
    ]
    rows = pd.DataFrame([row for _, row in found], [zone for zone, _ in found])
    rest = np.setdiff1d(np.arange(len(evidence.members)), rows.index)
    means = evidence.map_means
    if means is None:
        means = np.where(evidence.hectares == 0, np.nan, rows["mean"][[0]].iloc[-1])
    sizes = [len(evidence.members[zone]) for zone in rest]
    synthetic = pd.DataFrame({"estimator": "synthetic", "n": sizes, "mean": means[rest]}, rest)
    _tell_of_joined_classes(evidence)
    return pd.concat([rows, synthetic]) if len(rest) else rows


def domain_rows(
    evidence: Evidence, classes: Sequence[str], confidence: float, fewest_units: int
) -> pd.DataFrame:
    """A row for each class of the plots in each zone. Its area is estimated too."""
    (names, numbers), rows, zones = np.unique(classes, return_inverse=True), [], []
    for zone, sample in well_sampled(evidence, fewest_units):
        own, hectares = numbers[evidence.members[zone]], evidence.hectares[zone]

        def estimator(plots: Sample, zone: int = zone) -> Estimate:
            found = _poststratified(evidence, zone, plots, confidence)
            return found or regression.plain_mean(plots, confidence)

        for number in np.unique(own):
            share, mean, amount = regression.of_domain(sample, own == number, estimator, confidence)
            if evidence.doubt:
                mean, amount = mean.without_interval(), amount.without_interval()
            totals = {
                "total_low": amount.ci_low * hectares,
                "total_high": amount.ci_high * hectares,
            }
            about = {"by": str(names[number]), "area_ha": share * hectares}
            rows.append(vars(mean) | totals | about | {"relative_efficiency": math.nan})
            zones.append(zone)
    return pd.DataFrame(rows, zones)


def well_sampled(evidence: Evidence, fewest_units: int) -> list[tuple[int, Sample]]:
    """The whole area, and the zones with that many sampling units."""
    candidates = (
        (zone, evidence.sample.take(plots))
        for zone, plots in enumerate(evidence.members)
        if not zone or (len(plots) >= fewest_units and evidence.hectares[zone] != 0)
    )
    return [(z, plots) for z, plots in candidates if not z or plots.design.draws >= fewest_units]


def _estimates(evidence: Evidence, zone: int, plots: Sample, confidence: float) -> list[Estimate]:
    map_mean = 0.0 if evidence.map_means is None else evidence.map_means[zone]
    srs, greg = estimate_mean(plots, map_mean, confidence)
    if evidence.first_phase:
        first = evidence.first_phase[zone]
        share = plots.design.draws / (first.df + 1) if zone else None
        greg = regression.with_first_phase(srs, greg, first, share)
    if evidence.regressors:
        coefficients = evidence.regressors[0].shape[1] + 1
        greg = regression.for_own_fit(greg, evidence.sample.design.draws, coefficients)
    others = _poststratified(evidence, zone, plots, confidence), greg
    found = [srs] + [
        replace(each, relative_efficiency=(srs.se / each.se) ** 2 if each.se else math.nan)
        for each in others[: 1 + (evidence.map_means is not None)]
        if each
    ]
    return [each.without_interval() for each in found] if evidence.doubt else found


def _poststratified(
    evidence: Evidence, zone: int, plots: Sample, confidence: float
) -> Estimate | None:
    if not evidence.post_strata:
        return None
    classes, sizes = evidence.post_strata
    return regression.poststratified(
        plots, classes[evidence.members[zone]], sizes[zone], confidence
    )


def _tell_of_joined_classes(evidence: Evidence) -> None:
    if evidence.post_strata:
        classes, sizes = evidence.post_strata
        used = regression.joined_classes(evidence.sample.design, classes, sizes[0]).max() + 1
        present = np.count_nonzero(sizes[0])
        joined = f", from {present} classes: one with under two plots joins the next"
        settled("Post-strata", f"{used}{joined * bool(used < present)}")
