"""Support vector regression."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..errors import FitError
from ..fitting.folds import assign_folds
from .base import Learner
from .fitted.scaling import Scaling
from .fitted.svr import Kernel, KernelFit
from .smo import DualProblem

MAX_PLOTS = 10_000  # the kernel matrix then takes 400 MB
INNER_FOLDS = 5
_TUNING_PLOTS = 1000
_COSTS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
# γ times the number of predictors, which makes a width mean the same for any number of them.
_RBF_WIDTHS = (0.03, 0.1, 0.3, 1.0, 3.0)
_POLYNOMIAL_WIDTHS = (0.1, 0.5)
_EPSILON = 0.2


@dataclass(frozen=True)
class SvrSettings:
    """`cost` (C) and `epsilon` (ε) are in standard deviations of the response."""

    kernel: Kernel
    cost: float
    epsilon: float


class SupportVectorRegressor(Learner):
    """Minimises ½‖f‖² + C Σ max(0, |yᵢ − f(xᵢ)| − ε) on standardised predictors and response.

    The kernel's settings and C are chosen by five-fold cross-validation, unless `settings` fixes
    them. The solution is the one that scikit-learn's `SVR` finds.

    >>> X = np.linspace(0, 6, 60)[:, None]
    >>> SupportVectorRegressor().fit(X, np.sin(X[:, 0])).score(X, np.sin(X[:, 0])) > 0.95
    True
    """

    def __init__(
        self, svr_kernel: str = "rbf", settings: SvrSettings | None = None, random_state: int = 0
    ) -> None:
        self.svr_kernel = svr_kernel
        self.settings = settings
        self.random_state = random_state

    def _fit(self, X: Floats, y: Floats, groups: Integers | None) -> KernelFit:
        require_few_enough(len(y))
        scaling = Scaling.of(X)
        Z, response = scaling(X), standardised(y)
        settings = self.settings or self._tune(Z, response, groups)
        kernel = settings.kernel
        problem = DualProblem(
            kernel.matrix(Z, Z, np.float32), response, np.ones(len(y), bool), settings.epsilon
        )
        if not problem.solve(settings.cost, tolerance=1e-3, steps_per_plot=2000):
            self.notes_.append("Support vector regression stopped before it had fully converged.")
        self.tuned_ = {"kernel": kernel.shape, "gamma": kernel.gamma}
        if kernel.shape == "polynomial":
            self.tuned_["degree"] = kernel.degree
        self.tuned_ |= {"C": settings.cost, "epsilon": settings.epsilon}
        used = problem.weights != 0
        intercept = float(y.mean() + y.std() * problem.intercept)
        return KernelFit(scaling, kernel, Z[used], y.std() * problem.weights[used], intercept)

    def _tune(self, Z: Floats, y: Floats, groups: Integers | None) -> SvrSettings:
        rows = np.random.default_rng(self.random_state).permutation(len(y))[:_TUNING_PLOTS]
        groups = None if groups is None else groups[rows]
        folds = assign_folds(len(rows), INNER_FOLDS, groups, self.random_state)
        errors: dict[SvrSettings, float] = {}
        for kernel in self._kernels(Z.shape[1]):
            previous = np.inf
            path = held_out_errors(Z[rows], y[rows], folds, kernel, _EPSILON, _COSTS)
            for cost, error in zip(_COSTS, path, strict=True):
                errors[SvrSettings(kernel, cost, _EPSILON)] = error
                if error > 1.01 * previous:  # overfitting has begun, and larger C is the slowest
                    break
                previous = min(previous, error)
        return min(errors, key=errors.__getitem__)

    def _kernels(self, predictors: int) -> list[Kernel]:
        rbf = [Kernel("rbf", width / predictors) for width in _RBF_WIDTHS]
        polynomial = [Kernel("polynomial", 1 / predictors)] + [
            Kernel("polynomial", width / predictors, degree)
            for degree in (2, 3)
            for width in _POLYNOMIAL_WIDTHS
        ]
        return {"rbf": rbf, "polynomial": polynomial, "auto": rbf + polynomial}[self.svr_kernel]


def require_few_enough(plots: int) -> None:
    if plots > MAX_PLOTS:
        raise FitError(
            f"Support vector regression takes at most {MAX_PLOTS:,} plots, and there are "
            f"{plots:,}. Use the forest or the blend, which take any number."
        )


def standardised(y: Floats) -> Floats:
    return Scaling.of(y[:, None])(y[:, None])[:, 0]


def held_out_errors(
    Z: Floats, y: Floats, folds: Integers, kernel: Kernel, epsilon: float, costs: Sequence[float]
) -> Iterator[float]:
    """The cross-validated mean squared error for each of the rising `costs`, on demand."""
    gram = kernel.matrix(Z, Z, np.float32)
    problems = [DualProblem(gram, y, folds != fold, epsilon) for fold in range(folds.max() + 1)]
    for cost in costs:
        squares = 0.0
        for fold, problem in enumerate(problems):
            problem.solve(cost, tolerance=0.02, steps_per_plot=30)  # enough to rank settings
            squares += np.square(problem.residuals[folds == fold]).sum()
        yield squares / len(y)
