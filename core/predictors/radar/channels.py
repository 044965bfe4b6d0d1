"""Works out what a radar image's bands are: their polarisations and their form."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...execution.runtime import info
from ...names import listing
from ...records import require
from ..node import Node, Predictor
from .nodes import ComplexProduct

PAIRS = (("HH", "HV"), ("VV", "VH"), ("C11", "C22"))
_ROLES = {*(role for pair in PAIRS for role in pair), "C12"}
_REAL, _IMAGINARY = {"I", "REAL"}, {"Q", "IMAG"}


@dataclass
class Channels:
    # By polarisation, or by the band's own name where that is unknown or repeated.
    intensities: dict[str, Node] = field(default_factory=dict)
    # The real and imaginary parts of C12, for each pair of channels that has its phase.
    couplings: dict[tuple[str, str], tuple[Node, Node]] = field(default_factory=dict)
    is_complex: bool = False

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [pair for pair in PAIRS if set(pair) <= set(self.intensities)]


def find_channels(bands: Sequence[Predictor], labels: Sequence[str] = ()) -> Channels:
    """Reads names such as `Gamma0_VV`, `i_VH`, `HH_imag` and `C12_real`, or else the `labels`."""
    names = _relabelled(bands, labels) if labels else [band.name for band in bands]
    whole: list[tuple[str, Predictor]] = []
    parts: dict[str, dict[bool, Node]] = {}
    unknown = []
    for name, band in zip(names, bands, strict=True):
        words = set(re.split(r"[\W_]+", name.upper()))
        role = "".join(words & _ROLES)
        if role not in _ROLES:
            unknown.append(band)
        elif words & (_REAL | _IMAGINARY):
            halves, imaginary = parts.setdefault(role, {}), bool(words & _IMAGINARY)
            require(imaginary not in halves, f"{role} is there twice. Give one date at a time.")
            halves[imaginary] = band.node
        else:
            whole.append((role, band))
    if not whole and not parts:
        require(
            not labels and not any(name.endswith("_imag") for name in names),
            "Say what the bands are with POLARISATIONS, such as HH,HV or VV,VH.",
        )
        return Channels({band.name: band.node for band in bands})
    if unknown:
        info(f"Left out, with no polarisation in the name: {listing(b.name for b in unknown)}.")
    for role, halves in parts.items():
        require(len(halves) == 2, f"{role} needs both its real and its imaginary band.")
    numbers = {role: (halves[False], halves[True]) for role, halves in parts.items()}
    coupling = numbers.pop("C12", None)
    if numbers:
        return _from_complex(numbers)
    repeated = len(dict(whole)) < len(whole)
    channels = Channels({band.name if repeated else role: band.node for role, band in whole})
    if coupling and channels.pairs:
        channels.couplings[channels.pairs[-1]] = coupling
    return channels


def _from_complex(numbers: dict[str, tuple[Node, Node]]) -> Channels:
    powers: dict[str, Node] = {role: ComplexProduct(z, z) for role, z in numbers.items()}
    channels = Channels(powers, is_complex=True)
    for co, cross in channels.pairs:
        pair = numbers[co], numbers[cross]
        channels.couplings[co, cross] = ComplexProduct(*pair), ComplexProduct(*pair, True)
    return channels


def _relabelled(bands: Sequence[Predictor], labels: Sequence[str]) -> list[str]:
    """A complex band, which comes as two predictors, takes one label."""
    if len(bands) == 2 * len(labels) and all(band.name.endswith("_imag") for band in bands[1::2]):
        return [f"{label}_{part}" for label in labels for part in ("real", "imag")]
    require(
        len(labels) == len(bands),
        f"POLARISATIONS must name each band in order: {listing(band.name for band in bands)}. "
        "Type - for a band to leave out.",
    )
    return list(labels)
