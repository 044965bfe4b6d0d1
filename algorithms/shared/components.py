"""How many principal components to make."""

from ..framework import parameters as p
from ..framework.call import Call

COMPONENTS = p.integer(
    "COMPONENTS",
    "Number of principal components",
    "A script may also give a share of the variance, such as 0.99.",
    None,
    0,
    1000,
    optional=True,
).but(read=lambda call, name: call.ask("Double", name))


def variance(default: float | None) -> p.Parameter:
    return p.number(
        "VARIANCE",
        "Or the variance that they keep (%)",
        "Without a number of components, makes as many as keep this much.",
        default,
        1,
        99.99,
        optional=True,
    ).but(decimals=2)


def components_wanted(call: Call) -> float:
    """A number, or below 1 a share of the variance, or 0 for none."""
    return call["COMPONENTS"] or (call["VARIANCE"] or 0) / 100
