"""The parameters that say where the field plots are."""

from ..framework import parameters as p
from ..framework import reading

X_FIELD = p.field(
    "X_FIELD",
    "Column of x coordinates",
    "For plots in a plain table. Columns named like longitude and latitude, and Earth Engine's "
    ".geo, are found without it.",
    "PLOTS",
    optional=True,
    advanced=True,
)
Y_FIELD = X_FIELD.but(
    name="Y_FIELD", label="Column of y coordinates", help="The northing or latitude."
)
PLOTS_CRS = p.crs(
    "PLOTS_CRS",
    "Coordinate system of the plots",
    "For a table's x and y. Longitude and latitude are taken as WGS 84 without it.",
    optional=True,
    advanced=True,
)
PLOTS = p.layer(
    "PLOTS",
    "Field plots",
    "Points or polygons in any coordinate system, or a table with coordinates.",
    companions=(X_FIELD, Y_FIELD, PLOTS_CRS),
    role="plots",
).but(read=reading.plots)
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
