"""Keeping the predictors that the splits chose most, and validating again on the same splits."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..selection.catalog import SCREEN
from .comparison import Candidate, Comparison, compare_candidates


def compare_most_chosen(comparison: Comparison, count: int) -> Comparison | None:
    """Each learner on its selector's top `count`: by mean importance, or else by frequency.

    Some studies do this. Every test plot has then had a say in the choice, so the scores are
    optimistic. None if no selector chose more than `count` predictors in all.
    """
    candidates = []
    for result in comparison.results:
        method = result.method
        if method.selector == "all" or np.count_nonzero(result.frequencies) <= count:
            continue
        merits = result.frequencies if result.importances is None else result.importances
        offered = result.candidate.columns
        top = offered[np.argsort(-merits[offered], kind="stable")[:count]]
        plain = replace(method, selector="all", settings={**method.settings, SCREEN.name: False})
        source = result.candidate.selection_title
        candidates.append(Candidate(plain, top, f"top {count}: {source}"))
    table = replace(comparison.table, classes=None)
    return compare_candidates(table, candidates, comparison.plan) if candidates else None
