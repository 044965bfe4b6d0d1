from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.predictors.optical.sensors import CLEAR_CLASSES, HAZE_MODELS, SCENE_CLASSES
from .framework import parameters as p
from .framework import reading
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.nodata import stated_nodata
from .framework.outputs import raster_output
from .shared import optics as o

_SCENES = ("FOLDER", "ARCHIVE", "INPUT")


class Reflectance(Algorithm):
    """Turns a Sentinel-2, Landsat or HLS download into one stack of reflectance from 0 to 1, with
    the clouds masked.

    Give the product's folder or archive, and the scale, the offset and the cloud mask are read from
    it. Bands of 20 m are brought to 10 m. For a stack without metadata, give the scale and offset.
    The log states the sun's angles, which 'Topographic correction' needs.

    Level-2 products are corrected for the atmosphere already. For Level-1, choose a haze model.
    """

    title = "Reflectance"
    section = Section.PREPARE
    keywords = (
        "sentinel-2, landsat, hls, scale, offset, cloud mask, scl, qa_pixel, dos, haze, stack"
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file(
                "FOLDER",
                "Product folder",
                "A .SAFE folder, SNAP's .data, or any with one file for each band.",
                folder=True,
                optional=True,
            ),
            p.file(
                "ARCHIVE",
                "Or a product's archive",
                "The download as it came. It is not unpacked.",
                "Archives (*.zip *.tar *.tar.gz *.tgz)",
                optional=True,
            ),
            p.raster(
                "INPUT",
                "Or a stack of bands",
                "From a script, also the path of a product's folder, archive or metadata file.",
                optional=True,
            ).but(read=lambda call, name: _product(call.given(name)) or reading.raster(call, name)),
            o.SENSOR,
            o.SCALE,
            o.OFFSET,
            p.raster(
                "QUALITY",
                "Quality band",
                "SCL, QA60, QA_PIXEL, BQA or Fmask. Empty takes the product's own.",
                optional=True,
            ),
            p.flag("MASK_CLOUDS", "Mask clouds", "Also their shadows, and snow.", True),
            p.choice(
                "HAZE",
                "Haze model, for Level-1 only",
                "A rough correction for the atmosphere, from the image itself.",
                HAZE_MODELS,
                "none",
                words={"dos": "Dark-object subtraction", "cost": "COST"},
            ).but(meanings=HAZE_MODELS),
            *(parameter.but(advanced=True) for parameter in _EXPERT),
            raster_output(
                "OUTPUT", "Reflectance", "One named band for each optical band.", "image"
            ),
        ]

    def as_qgis_takes(self, values: dict[str, Any]) -> dict[str, Any]:
        """QGIS would refuse a product as INPUT, since it is not a layer."""
        return {**values, "INPUT": None} if _product(values.get("INPUT")) else values

    def check(self, call: Call) -> None:
        if sum(not call.is_blank(name) for name in _SCENES) != 1:
            raise InputError("Give either a product's FOLDER or ARCHIVE, or a stack as INPUT.")

    def execute(self, call: Call) -> None:
        from ..core.predictors.optical.metadata import is_metadata
        from ..core.predictors.optical.product import band_files, product_files
        from ..core.predictors.optical.reflectance import reflectance

        scene = next(call[name] for name in _SCENES if call[name])
        bands = reflectance(
            scene,
            o.optics(call),
            bands=call["BAND_NAMES"],
            quality=call["QUALITY"],
            mask_clouds=call["MASK_CLOUDS"],
            keep_classes=[SCENE_CLASSES.index(name) for name in call["KEEP_CLASSES"]],
            haze=call["HAZE"],
            sun_zenith=call["SUN_ZENITH"],
            resampling=call["RESAMPLING"],
        )
        if isinstance(scene, Path):
            files = product_files(scene)
            for file in [*band_files(files), *(f for f in files if is_metadata(f.name))]:
                call.protect(Path(file.location))
            bands = bands.with_nodata(*stated_nodata(call, "INPUT"))
        bands.write(call["OUTPUT"])


_EXPERT = (
    p.names(
        "BAND_NAMES",
        "Bands to keep",
        "Such as B4,B8. Empty takes all, except the 60 m bands in a Sentinel-2 folder.",
        optional=True,
    ),
    p.choices(
        "KEEP_CLASSES",
        "Classes of SCL to keep",
        "Add dark in steep terrain, and water to keep lakes.",
        SCENE_CLASSES,
        [SCENE_CLASSES[code] for code in CLEAR_CLASSES],
    ),
    o.SUN_ZENITH.but(help="For the COST model. Empty takes the metadata's.", optional=True),
    o.ROLES,
    o.RESAMPLING,
    p.SCHEDULER,
)


def _product(value: object) -> Path | None:
    from ..core.predictors.optical.product import is_product

    # Path.exists raises for a layer's source that is too long to be a path.
    if not isinstance(value, str) or not os.path.exists(value):  # noqa: PTH110
        return None
    return Path(value) if is_product(Path(value)) else None
