"""What selectors and learners share."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ..arrays import Floats, Integers


class PlotEstimator(BaseEstimator):
    """Constructors only store settings; one that draws random numbers takes `random_state=0`.

    After fitting, `notes_` holds sentences for the report. They name no column and no figure that
    changes from fold to fold, so that equal notes can be counted.
    """

    def _begin_fit(self, X: Any, y: Any, groups: Any) -> tuple[Floats, Floats, Integers | None]:
        """Finite float64 arrays in row order, and group numbers from 0."""
        self.notes_: list[str] = []
        # scikit-learn's checks cost more than a linear fit, so clean arrays go straight through.
        if _is_clean(X, 2) and _is_clean(y, 1) and len(X) == len(y) > 1:
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        if groups is not None:
            groups = np.unique(groups, return_inverse=True)[1]
        return np.ascontiguousarray(X), np.ascontiguousarray(y, dtype=np.float64), groups

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _is_clean(values: Any, dimensions: int) -> bool:
    return (
        type(values) is np.ndarray
        and values.dtype == np.float64
        and values.ndim == dimensions
        and values.size > 0
        and bool(np.isfinite(values).all())
    )
