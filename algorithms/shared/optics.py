"""The parameters that describe an optical image and its indices."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.catalog import RESAMPLINGS
from ...core.names import split_names
from ...core.predictors.formula_parser import FUNCTIONS
from ...core.predictors.optical.catalog import INDICES as INDEX_TABLE
from ...core.predictors.optical.sensors import ROLES as ROLE_TABLE
from ...core.predictors.optical.sensors import SENSORS
from ..framework import parameters as p
from ..framework.call import Call

if TYPE_CHECKING:
    from ...core.predictors.optical.image import Optics

_ROLE_WORDS = {
    "rededge1": "First red-edge",
    "rededge2": "Second red-edge",
    "nir": "Near-infrared",
    "swir1": "First shortwave-infrared",
    "swir2": "Second shortwave-infrared",
}

SENSOR = p.choice(
    "SENSOR",
    "Sensor",
    "Tells which band is red, near infrared and so on. Automatic reads the names of the bands and "
    "of the file. Choose one if the bands are unnamed, or are Landsat's B1 to B7.",
    ["auto", *SENSORS],
    "auto",
    words={key: sensor.title for key, sensor in SENSORS.items()},
)
SCALE = p.number(
    "SCALE",
    "Scale to reflectance",
    "Reflectance = value × scale + offset. Empty takes the metadata's. Sentinel-2 has 0.0001, and "
    "Landsat Collection 2 Level-2 has 0.0000275.",
    minimum=0,
    optional=True,
).but(decimals=10)
OFFSET = p.number(
    "OFFSET",
    "Offset to reflectance",
    "Added after scaling. Empty takes the metadata's, checked against the dark pixels. Sentinel-2 "
    "has -0.1 from processing baseline 04.00, unless the provider has removed it. Landsat "
    "Collection 2 Level-2 has -0.2.",
    optional=True,
)
ROLES = p.text(
    "ROLES",
    "Band roles, as text",
    "For any other camera or order of bands: each role with a band's number or name, such as "
    f"red=3,nir=4. The roles are {', '.join(ROLE_TABLE)}.",
    optional=True,
    advanced=True,
)
INDICES = p.choices(
    "INDICES",
    "Indices",
    "Which are possible depends on the bands, and on whether their scale and offset are known.",
    ["auto", *INDEX_TABLE, "none"],
    ["auto"],
    optional=True,
    words={
        "auto": "All that the image allows",
        **{name: f"{name}: {index.title}" for name, index in INDEX_TABLE.items()},
    },
)
FORMULAS = p.text(
    "FORMULAS",
    "Your own formulas",
    'One a line, such as: wet = (B8A - swir1) / NDVI. Use bands, roles and indices; put "double '
    'quotes" around a name with spaces. There are + - * / ^, comparisons, and the functions '
    f"{', '.join(FUNCTIONS)}.",
    lines=True,
    optional=True,
)
IRRADIANCE = p.number(
    "IRRADIANCE",
    "Sunlight at the ground (W/m²)",
    "Global irradiance at the time of the image. Only the index FSR needs it.",
    minimum=0,
    maximum=2000,
    optional=True,
    advanced=True,
)
SUN_ZENITH = p.number(
    "SUN_ZENITH",
    "Sun's zenith (degrees)",
    "90 less the sun's elevation. 'Reflectance' logs it from a product's metadata.",
    minimum=0,
    maximum=89,
)
RESAMPLING = p.choice(
    "RESAMPLING",
    "Resampling",
    "For rasters on other grids. Automatic averages onto a coarser grid, and else is bilinear. "
    "Classes and quality bands always use nearest.",
    RESAMPLINGS,
    "auto",
    advanced=True,
)


def band_roles(image: str) -> p.Parameter:
    """ROLES, with a list of the bands of the parameter `image` to pick each role from."""
    lists = (
        p.bands(
            f"{role.upper()}_BAND",
            f"{_ROLE_WORDS.get(role, role.capitalize())} band",
            "For an image whose bands are not recognised.",
            image,
            many=False,
            optional=True,
            advanced=True,
        )
        for role in ROLE_TABLE
    )
    return ROLES.but(companions=tuple(lists))


def optics(call: Call) -> Optics:
    """The values of SENSOR, ROLES, SCALE and OFFSET. An algorithm may lack any."""
    from ...core.predictors.optical.image import Optics

    sensor = call["SENSOR"] if call.get("SENSOR", "") in SENSORS else "auto"
    picked = [f"{r}={band}" for r in ROLE_TABLE for band in call.get(f"{r.upper()}_BAND", ())]
    roles = ";".join([*split_names(call.get("ROLES", "")), *picked])
    return Optics(sensor, roles, call.get("SCALE", None), call.get("OFFSET", None))


def index_names(call: Call) -> list[str] | None:
    """The value of INDICES, with None for all that the image allows."""
    names = call["INDICES"]
    return [name for name in names if name != "none"] if names else None
