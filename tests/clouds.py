"""Simulated laser surveys for tests and benchmarks."""

import laspy
import numpy as np

from standwise.core.raster.crs import epsg

LEFT, BOTTOM = 500_000, 5_000_000


def slope(x, y):
    return 300 + 0.2 * (x - LEFT) + 0.1 * (y - BOTTOM)


def forest(side=100, density=3, seed=0):
    """Columns x, y, z (above the ground), class and return number, on a centimetre lattice."""
    rng = np.random.default_rng(seed)
    count = int(side * side * density)
    x, y = rng.integers(1, side * 100, (2, count)) / 100
    is_ground = rng.random(count) < 0.25
    top = 18 + 10 * np.sin(x / 17) * np.cos(y / 23)
    z = np.where(is_ground, 0, top * rng.beta(3, 1.5, count)).round(2)
    returns = np.column_stack([x + LEFT, y + BOTTOM, z, 1 + is_ground, rng.integers(1, 3, count)])
    return returns[np.lexsort([x, y // 2])]  # in sweeps, as a scanner records them


def on_slope(returns):
    raised = returns.copy()
    raised[:, 2] += slope(returns[:, 0], returns[:, 1])
    return raised


def write_cloud(path, returns, crs=32633, point_format=6, keys=None):
    """`crs` is an EPSG code or WKT; `keys` are GeoTIFF keys, written in its place."""
    header = laspy.LasHeader(point_format=point_format, version="1.4")
    header.scales, header.offsets = np.full(3, 0.01), np.array([LEFT, BOTTOM, 0.0])
    if keys:
        entries = [(1, 1, 0, len(keys)), *((key, 0, 1, keys[key]) for key in sorted(keys))]
        directory = np.array(entries, "<u2").tobytes()
        header.vlrs.append(laspy.VLR("LASF_Projection", 34735, "", directory))
    elif crs:
        header.vlrs.append(
            laspy.vlrs.known.WktCoordinateSystemVlr(crs if isinstance(crs, str) else epsg(crs))
        )
        header.global_encoding.wkt = True
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = returns[:, :3].T
    cloud.classification, cloud.return_number = returns[:, 3:].T.astype(np.uint8)
    cloud.number_of_returns = np.full(len(returns), 2, np.uint8)
    cloud.write(str(path))
    return str(path)
