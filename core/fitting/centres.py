"""What a model may keep in place of plots, so that it holds none of them."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats

PLOTS_A_CENTRE = 5
_POWER_STEPS = 4


def group_centres(points: Floats, most: int) -> Floats:
    """The means of up to `most` compact groups, each of five or more distinct points.

    Groups are halved across their longest axis. Fewer than ten points make one group.

    >>> group_centres(np.arange(11.0)[:, None], most=9).tolist()
    [[2.0], [7.5]]
    """
    distinct = np.unique(points, axis=0)
    return np.array(_centres(distinct, min(len(distinct) // PLOTS_A_CENTRE, most)))


def _centres(points: Floats, count: int) -> list[Floats]:
    centre = points.mean(axis=0)
    if count < 2:
        return [centre]
    offsets = points - centre
    axis = offsets[np.einsum("ij,ij->i", offsets, offsets).argmax()]
    for _ in range(_POWER_STEPS):
        axis = offsets @ axis @ offsets
        axis /= np.abs(axis).max() or 1.0
    half = count // 2
    near, far = np.split(points[np.argsort(-offsets @ axis)], [len(points) * half // count])
    return _centres(near, half) + _centres(far, count - half)


def rounded(X: Floats) -> Floats:
    """Each column in steps of an eighth to a sixteenth of its standard deviation.

    >>> rounded(np.array([[-1.03], [0.0], [1.71]])).ravel().tolist()
    [-1.0, 0.0, 1.75]
    """
    steps = np.ldexp(1.0, np.frexp(X.std(axis=0))[1] - 4)
    return np.round(X / steps) * steps
