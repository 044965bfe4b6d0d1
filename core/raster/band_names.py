"""What the name of a band says about the kind of its values."""

from __future__ import annotations

import re


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


# What a sensor records, which is never exactly 0 over a patch of land.
SIGNAL = _words(
    r"b\d\d?a?|coastal|blue|green|red(?:.?edge)?\d?|nir\d*|swir\d*|[hv][hv]|ndvi|evi|pan"
)
ELEVATION = _words(r"elev|elevation|altitude|dem|dtm|dsm|srtm")
# What is 0 on open ground.
AMOUNT = _words(
    r"heights?|chm|ndsm|canopy|(?<!land.)(?:tree)?cover|cov|lidar|als|metrics|z(?:max|mean|sd|q)|"
    r"(?:h|p|q|rh)\d\d|h(?:max|mean)|agbd?|biomass|carbon|vol|volume|density|count|age|slope"
)
CLASSES = _words(
    r"class(?:es|ification)?|(?:forest|soil)?.?types?|land.?(?:cover|use)|lulc|lc(?!0)|nlcd|corine|clc|"
    r"worldcover|strat(?:um|a)|label|category"
)


def image_of(name: str) -> str | None:
    """What the bands of one image in a stack have in common. None if it is no sensor's band.

    >>> image_of("spring_B8A"), image_of("spring_red"), image_of("B4"), image_of("slope")
    ('spring_', 'spring_', '', None)
    """
    found = SIGNAL.search(name)
    return name[: found.start()].lower() if found else None
