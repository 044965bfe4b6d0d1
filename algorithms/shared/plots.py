"""The parameters that say where the field plots are."""

from ..framework import parameters as p

PLOTS = p.layer(
    "PLOTS",
    "Field plots",
    "Points or polygons, in any coordinate system.",
    (p.Kind.VectorPoint, p.Kind.VectorPolygon),
)
RADIUS = p.number(
    "RADIUS",
    "Plot radius (m)",
    "For plots that are points: values are averaged over this circle. 0 takes the pixel under the "
    "point. Polygons use their own outline.",
    0,
    0,
    10_000,
).but(decimals=2)
RADIUS_FIELD = p.field(
    "RADIUS_FIELD",
    "Column of plot radii (m)",
    "For plots of several sizes. Where it is blank, the radius above is used.",
    "PLOTS",
    optional=True,
    advanced=True,
)
