"""Maps as figures, with coordinates and a scale."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from ..palette import RAMPS
from . import page
from .figures import new_axes, paged, panels, picture
from .labels import Label
from .page import Html

if TYPE_CHECKING:
    from ..estimation.estimates import AreaEstimates
    from ..mapping.preview import Preview

_INK, _NOT_MAPPED = "#1d2428", "#e4e6e8"
_MOST_PLOTS_DRAWN, _MOST_ZONES_NAMED = 2000, 12


def map_figure(shown: Preview, estimates: AreaEstimates, label: Label, remark: str = "") -> Html:
    height = float(np.clip(5.4 * shown.height / shown.width, 2, 7)) + 0.8
    names = ("Longitude", "Latitude") if shown.in_degrees else ("Easting", "Northing")
    axes = new_axes(7.2, height, *names)
    image = _draw(axes, shown, _limits([shown]))
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=5, prune="both")
    axes.tick_params("y", labelrotation=90)
    for tick in axes.get_yticklabels():
        tick.set_verticalalignment("center")
    axes.figure.colorbar(
        image, cax=axes.inset_axes([1.03, 0, 0.03, 1]), label=label.axis(), extend="both"
    )
    _overlay(axes, estimates)
    return picture(
        axes, f"Grey is not mapped. Coordinates: {shown.crs_name}. {remark}".strip(), "map"
    )


def map_panels(maps: Sequence[tuple[str, Preview]], label: Label) -> Html:
    """Maps of one area, each with its title, on one scale of colours."""
    limits, figures = _limits([shown for _, shown in maps]), []
    height = float(np.clip(2.1 * maps[0][1].height / maps[0][1].width, 1, 3)) + 0.3
    for some in paged(maps):
        grid = panels([title for title, _ in some], height=height)
        for axes, (_, shown) in zip(grid, some, strict=True):
            image = _draw(axes, shown, limits)
            axes.set_axis_off()
        grid[0].figure.colorbar(
            image,
            ax=grid,
            label=label.axis(),
            extend="both",
            location="bottom",
            shrink=0.5,
            aspect=30,
            fraction=0.1 / math.ceil(len(some) / 3),
            pad=0.02,
        )
        caption = "Each method, fitted to all the plots. North is up, and grey is not mapped."
        figures.append(picture(grid[0], caption, "maps_by_method"))
    return page.join(figures)


def _limits(maps: Sequence[Preview]) -> list[float]:
    known = np.concatenate([shown.values[~np.isnan(shown.values)] for shown in maps])
    return np.percentile(known, [1, 99]).tolist() if known.size else [0, 1]


def _draw(axes: Any, shown: Preview, limits: Sequence[float]) -> Any:
    left, right, bottom, top = shown.bounds
    ramp = LinearSegmentedColormap.from_list("biomass", RAMPS["biomass"]).with_extremes(
        bad=_NOT_MAPPED
    )
    # A degree east is shorter than a degree north.
    aspect = shown.height / shown.width * (right - left) / (top - bottom)
    image = axes.imshow(
        shown.values, ramp, aspect=aspect, vmin=limits[0], vmax=limits[1], extent=shown.bounds
    )
    axes.autoscale(False)
    decade = 10 ** math.floor(math.log10(shown.width / 4))
    metres = max(step * decade for step in (1, 2, 5) if step * decade <= shown.width / 4)
    end, backing = 0.04 + metres / shown.width, {"facecolor": "white", "linewidth": 0, "pad": 1}
    for colour, width in (("white", 5), (_INK, 2.5)):
        axes.plot(
            [0.04, end],
            [0.05] * 2,
            color=colour,
            linewidth=width,
            transform=axes.transAxes,
            zorder=5,
        )
    length = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    axes.annotate(
        length,
        (end, 0.05),
        (5, 0),
        "axes fraction",
        "offset points",
        va="center",
        fontsize=7,
        bbox=backing,
        zorder=5,
    )
    return image


def _overlay(axes: Any, estimates: AreaEstimates) -> None:
    area, plots = estimates.area, estimates.centres
    if area and area.zones.names:
        outlines = [area.grid.to_map(edges.reshape(-1, 2)) for edges in area.zones.outlines]
        edges, few = np.vstack(outlines).reshape(-1, 2, 2), len(outlines) <= _MOST_ZONES_NAMED
        lines = LineCollection(
            list(edges), colors=_INK, linewidths=0.8 if few else 0.25, label="Zones"
        )
        axes.add_collection(lines).set_rasterized(len(edges) > _MOST_PLOTS_DRAWN)
        backing = {"facecolor": "white", "linewidth": 0, "pad": 1, "alpha": 0.8}
        for name, points in zip(area.zones.names * few, outlines, strict=False):
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            axes.text(
                *centre,
                name,
                ha="center",
                va="center",
                fontsize=8,
                bbox=backing,
                clip_on=True,
                zorder=4,
            )
    if plots is not None:
        step = math.ceil(len(plots) / _MOST_PLOTS_DRAWN)
        name = "Plots" if step == 1 else f"Plots (one in {step})"
        axes.plot(
            *plots[::step].T,
            "o",
            markersize=3,
            color=_INK,
            markerfacecolor="white",
            markeredgewidth=0.6,
            label=name,
        )
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=9)
