"""Spectral indices of an image: those of the catalogue, and the user's own formulas."""

from __future__ import annotations

from collections.abc import Sequence

from ...catalog import find_key
from ...errors import InputError
from ...execution.runtime import info, warn
from ...names import listing, name_key
from ...records import require
from ..formula import Formula
from ..formula_parser import split_formulas
from ..node import Node, Predictor, lineage
from .catalog import INDICES
from .image import Image
from .scaling import USUAL_SCALES
from .sensors import ROLES

_TASSELED_CAP = ("brightness", "greenness", "wetness")
_TASSELED_CAP_ROLES = ("blue", "green", "red", "nir", "swir1", "swir2")


class _Unavailable(InputError):
    """What an index needs and the image lacks."""


def index_predictors(
    image: Image,
    names: Sequence[str] | None = None,
    formulas: str = "",
    irradiance: float | None = None,
    others: Sequence[Predictor] = (),
) -> list[Predictor]:
    """The indices named, or for `None` all that can be trusted; then the `formulas`.

    `irradiance` is the sunlight that reaches the ground, in W/m², for the absorbed flux. An
    index that is not asked for by name gives way to any of `others` that has its name.
    """
    builder = _Builder(image, irradiance)
    own = [
        Predictor(name, Formula.of(text, builder.meaning))
        for name, text in split_formulas(formulas)
    ]
    if names is None:
        taken = {name_key(predictor.name) for predictor in (*image.bands, *own, *others)}
        taken |= {"fsr"} if irradiance is None else set()
        names = builder.available([name for name in INDICES if name_key(name) not in taken])
        if names and image.doubt:
            warn(f"The indices are left out. {image.doubt}")
            names = []
    keys = dict.fromkeys(find_key(INDICES, name, "index") for name in names)
    predictors = [Predictor(key, builder.required(key)) for key in keys] + own
    if image.doubt:
        optical = set(map(image.node, image.optical))
        require(optical.isdisjoint(lineage([each.node for each in predictors])), image.doubt)
    return predictors


class _Builder:
    def __init__(self, image: Image, irradiance: float | None) -> None:
        self._image = image
        self._blanks = {} if irradiance is None else {"irradiance": str(irradiance)}
        tasseled_cap = image.sensor.tasseled_cap if image.sensor else ()
        for name, weights in zip(_TASSELED_CAP, tasseled_cap, strict=False):
            terms = zip(weights, _TASSELED_CAP_ROLES, strict=True)
            self._blanks[name] = " + ".join(f"{weight} * {role}" for weight, role in terms)

    def meaning(self, name: str) -> Node:
        """What a user means by a name: a band of the image, else a role, else an index."""
        bands = [band.name for band in self._image.bands]
        for spelling in (name, self._image.own_name(name)):
            if name_key(spelling) in map(name_key, bands):
                return self._image.node(spelling)
        key = find_key([*bands, *ROLES, *INDICES], name, "band or index")
        return self.required(key)

    def required(self, key: str) -> Node:
        try:
            return self._built_in(key)
        except _Unavailable as lack:
            raise InputError(f"'{key}' needs {lack}") from None

    def available(self, names: Sequence[str]) -> list[str]:
        lacking: dict[str, list[str]] = {}
        found = []
        for name in names:
            try:
                self._built_in(name)
                found.append(name)
            except _Unavailable as lack:
                lacking.setdefault(str(lack), []).append(name)
        for need, left_out in lacking.items() if self._image.roles else ():
            info(f"Left out: {listing(left_out)}, which need {need}")
        if not self._image.roles:
            info(f"No indices of '{self._image.name}': unknown bands. Give SENSOR or ROLES.")
        return found

    def _built_in(self, key: str) -> Node:
        image = self._image
        if key in image.roles:
            return image.node(image.roles[key])
        if key in ROLES:
            raise _Unavailable(
                f"the {key} band. If it is among {listing((b.name for b in image.bands), 13)}, "
                f"choose the SENSOR or give ROLES such as {key}=4."
            )
        try:
            text = INDICES[key].formula.format_map(self._blanks)
        except KeyError as blank:
            sensor = "the sensor's own weights. Choose the SENSOR."
            sunlight = "the sunlight at the ground. Give IRRADIANCE."
            raise _Unavailable(sensor if blank.args[0] in _TASSELED_CAP else sunlight) from None
        formula = Formula.of(text, self._built_in)
        if INDICES[key].needs_scale and not image.is_reflectance:
            raise _Unavailable(
                f"reflectance from 0 to 1, and the scale of '{image.name}' is unknown. Give SCALE "
                f"and OFFSET. {USUAL_SCALES}"
            )
        return formula
