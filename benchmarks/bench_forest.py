"""The forest and its selectors beside ranger, oneDAL, Boruta and scikit-learn.

All sides use every core, except in the map rows, which time one tile on one thread. oneDAL is the
package scikit-learn-intelex, in a virtual environment at $STANDWISE_PEERS/onedal.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFECV

from standwise.core.arrays import Floats
from standwise.core.execution.runtime import available_cores
from standwise.core.learners.forest import ForestRegressor
from standwise.core.validation.method import Method

from .harness import Case, peer_program, r_seconds

CORES = available_cores()
# scikit-learn and oneDAL count a node's distinct plots, and ranger and Standwise its draws. Four
# distinct plots give trees of the size that six draws do.
DISTINCT_SPLIT = 4
ONEDAL = """
import sys, time
import numpy as np
from sklearnex.ensemble import RandomForestRegressor
path, plots, trees, split, cores = sys.argv[1], *map(int, sys.argv[2:])
table = np.fromfile(path).reshape(-1, plots).T
X, y = np.ascontiguousarray(table[:, 1:], np.float32), table[:, 0].astype(np.float32)
settings = dict(max_features=max(X.shape[1] // 3, 1), min_samples_split=split, n_jobs=cores)
RandomForestRegressor(2, **settings).fit(X[:80], y[:80])
start = time.perf_counter()
forest = RandomForestRegressor(trees, **settings).fit(X, y)
print(time.perf_counter() - start)
forest._onedal_estimator  # missing if the fit fell back to scikit-learn
"""


def simulated(plots: int, predictors: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Predictors in correlated families of three, and a response that depends on four of them."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(plots, predictors))
    X += random.normal(size=(plots, predictors // 3 + 1))[:, np.arange(predictors) // 3]
    signal = 30 * X[:, 0] + 50 * np.tanh(X[:, 3]) + 10 * X[:, 4] * X[:, -1]
    return X, 250 + signal + random.normal(0, 30, plots)


def write_table(folder: Path, X: Floats, y: Floats) -> Path:
    path = folder / "table_{}x{}.bin".format(*X.shape)
    np.vstack([y, X.T]).tofile(path)
    return path


def r_table(path: Path, plots: int) -> str:
    """R code that reads a written table as `x` and `y`."""
    numbers = f"readBin('{path.as_posix()}', 'double', {path.stat().st_size // 8})"
    return f"d <- as.data.frame(matrix({numbers}, {plots})); y <- d[[1]]; x <- d[-1]"


def ranger(path: Path, plots: int, trees: int) -> float:
    fit = (
        "ranger(x=x, y=y, num.trees={}, mtry=max(ncol(x) %/% 3, 1), min.node.size=5, "
        f"num.threads={CORES}, verbose=FALSE)"
    )
    return r_seconds(f"library(ranger); {r_table(path, plots)}; {fit.format(1)}", fit.format(trees))


def onedal(path: Path, plots: int, trees: int) -> float:
    python = Path(os.environ.get("STANDWISE_PEERS", "/usr"), "onedal/bin/python")
    return float(peer_program(python, "-c", ONEDAL, path, plots, trees, DISTINCT_SPLIT, CORES))


def fits(folder: Path, quick: bool) -> Iterator[Case]:
    sizes = [(81, 6, 500), (81, 181, 500), (802, 21, 500), (802, 150, 500), (20_000, 30, 50)]
    for plots, predictors, trees in [(81, 6, 20)] if quick else [*sizes, (89_324, 150, 10)]:
        X, y = simulated(plots, predictors)
        table = write_table(folder, X, y), plots, trees
        size, ours = f"{plots:,} × {predictors}, {trees} trees", ForestRegressor(trees).fit
        for name, peer, target in (
            ("ranger", ranger, 5 if plots <= 1000 else 3),
            ("oneDAL", onedal, 2),
        ):
            yield Case(
                "Forest fit", size, partial(ours, X, y), {name: partial(peer, *table)}, target
            )


def maps(quick: bool) -> Iterator[Case]:
    tile = np.asfortranarray(simulated(4096 if quick else 256**2, 12, seed=1)[0], np.float32)
    sizes = [(81, 500, 15), (200, 500, 15), (1000, 500, 5), (20_000, 100, 2)]
    for plots, trees, target in [(81, 20, 15)] if quick else sizes:
        X, y = simulated(plots, 12)
        ours = ForestRegressor(trees).fit(X, y).fitted_
        peer = RandomForestRegressor(trees, max_features=4, min_samples_split=DISTINCT_SPLIT)
        peers = {"scikit-learn": partial(peer.fit(X, y).predict, np.ascontiguousarray(tile))}
        size = f"{len(tile):,} pixels, {trees} trees from {plots:,} plots"
        yield Case("Forest map", size, partial(ours.predict, tile), peers, target)


def selections(folder: Path, quick: bool) -> Iterator[Case]:
    def select(key: str, trees: int, X: Floats, y: Floats) -> partial[object]:
        return partial(Method(key, settings={"trees": trees}).make_selector().fit, X, y)

    trees = 10 if quick else 500
    for plots, predictors in [(40, 6)] if quick else [(81, 181), (802, 21)]:
        X, y = simulated(plots, predictors)
        size = f"{plots} × {predictors}"
        setup = f"library(Boruta); set.seed(0); {r_table(write_table(folder, X, y), plots)}"
        boruta = partial(r_seconds, setup, f"Boruta(x, y, num.trees={trees}, num.threads={CORES})")
        yield Case("Boruta", size, select("boruta", trees, X, y), {"R Boruta": boruta}, 4)
        for key in "stepwise_rf", "vsurf", "rf_ranking", "rf_conditional":
            yield Case(f"Selection by {key}", size, select(key, trees, X, y))

    # Up to 20 predictors, both sides drop one at a time and so grow the same forests.
    trees = 5 if quick else 100
    for plots, predictors in [(40, 6)] if quick else [(81, 20), (802, 20)]:
        X, y = simulated(plots, predictors)
        forest = RandomForestRegressor(trees, max_features=1 / 3, min_samples_split=DISTINCT_SPLIT)
        peer = RFECV(forest, cv=5, scoring="neg_mean_squared_error", n_jobs=CORES)
        peers = {"RFECV": partial(peer.fit, X, y)}
        size = f"{plots} × {predictors}, {trees} trees"
        yield Case("Recursive elimination", size, select("rfe", trees, X, y), peers, 5)
        get_reusable_executor().shutdown()  # RFECV's workers would count as the next row's memory


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    yield from fits(folder, quick)
    yield from maps(quick)
    yield from selections(folder, quick)
    if not quick:  # for its peak memory; the peers would take most of an hour
        X, y = simulated(89_324, 150)
        yield Case("Whole forest", "89,324 × 150, 500 trees", lambda: ForestRegressor().fit(X, y))
