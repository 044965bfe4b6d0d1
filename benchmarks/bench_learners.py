"""Support vector, nearest-neighbour, logistic and blended models."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor, StackingRegressor
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from standwise.core.arrays import Floats
from standwise.core.execution.runtime import running
from standwise.core.learners.blend import BlendRegressor
from standwise.core.learners.fitted.svr import Kernel
from standwise.core.learners.knn import NeighboursRegressor
from standwise.core.learners.logistic import LogisticRegressor
from standwise.core.learners.svr import SupportVectorRegressor, SvrSettings, standardised

from .harness import Case, r_seconds


def simulate(plots: int, predictors: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Predictors that share four hidden causes, and a response that levels off."""
    loadings = np.random.default_rng(0).normal(size=(4, predictors))
    random = np.random.default_rng(seed + 1)
    causes = random.normal(size=(plots, 4))
    X = causes @ loadings + random.normal(0, 0.5, (plots, predictors))
    return X, 400 / (1 + np.exp(causes[:, 1] / 2 - causes[:, 0])) * random.lognormal(0, 0.2, plots)


def on_one_thread(work: partial[object]) -> None:
    """scikit-learn's SVR cannot use more, so neither side does."""
    with running(threads=1), threadpool_limits(1):
        work()


def case(work: str, size: str, ours: partial, peer: partial, target: float = 2) -> Case:
    peers = {"scikit-learn": partial(on_one_thread, peer)}
    return Case(f"{work}, 1 thread", size, partial(on_one_thread, ours), peers, target)


def map_cases(plots: int, predictors: int, pixels: int) -> Iterator[Case]:
    X, y = simulate(plots, predictors)
    y, gamma = standardised(y), 0.3 / predictors
    tile = np.asfortranarray(simulate(pixels, predictors, seed=1)[0], np.float32)
    size = f"{plots:,} plots × {predictors}, {pixels:,} pixels"
    if plots <= 5000:
        svr = SupportVectorRegressor(settings=SvrSettings(Kernel("rbf", gamma), 1.0, 0.2)).fit(X, y)
        peer = make_pipeline(StandardScaler(), SVR(gamma=gamma, epsilon=0.2)).fit(X, y)
        yield case(
            "SVR map", size, partial(svr.fitted_.predict, tile), partial(peer.predict, tile), 5
        )
    knn = NeighboursRegressor(10).fit(X, y)
    peer = make_pipeline(StandardScaler(), KNeighborsRegressor(10, weights="distance")).fit(X, y)
    yield case("kNN map", size, partial(knn.fitted_.predict, tile), partial(peer.predict, tile))


def fit_cases(plots: int, predictors: int) -> Iterator[Case]:
    X, y = simulate(plots, predictors)
    Z, y_standard, size = (
        StandardScaler().fit_transform(X),
        standardised(y),
        f"{plots} × {predictors}",
    )
    grid = {"C": [0.3, 1, 3, 10], "gamma": np.array([0.03, 0.1, 0.3, 1, 3]) / predictors}
    search = GridSearchCV(SVR(epsilon=0.2), grid, scoring="neg_mean_squared_error")
    ours = partial(SupportVectorRegressor().fit, X, y)
    yield case("SVR, tuned", size, ours, partial(search.fit, Z, y_standard))
    members = [("lasso", LassoCV()), ("forest", RandomForestRegressor(300, max_features=1 / 3))]
    stack = StackingRegressor([*members, ("svr", SVR())], LinearRegression(positive=True))
    yield case(
        "Blend", size, partial(BlendRegressor().fit, X, y), partial(stack.fit, Z, y_standard)
    )


def logistic_case(folder: Path, plots: int) -> Case:
    X, y = simulate(plots, 4)
    file = folder / "logistic.txt"
    np.savetxt(file, np.column_stack([y, X]))
    setup = f"d <- as.matrix(read.table('{file.as_posix()}')); y <- d[, 1]; x <- cbind(1, d[, -1])"
    nls = (
        "a <- 1.1 * max(y); b <- unname(qr.solve(x, log(a / y - 1)));"
        "nls(y ~ a / (1 + exp(drop(x %*% b))), start = list(a = a, b = b))"
    )

    def ours() -> None:
        for _ in range(50):
            LogisticRegressor().fit(X, y)

    peers = {"R nls": partial(r_seconds, setup, f"for (i in 1:50) {{{nls}}}")}
    return Case("Logistic curve, 50 fits", f"{plots} × 4", ours, peers)


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    shapes = [(80, 4)] if quick else [(100, 6), (800, 20), (450, 60), (20_000, 10)]
    for plots, predictors in shapes:
        yield from map_cases(plots, predictors, 1000 if quick else 65_536)
    yield from fit_cases(*((40, 4) if quick else (450, 60)))
    yield logistic_case(folder, 200)
