"""What the dialogs need to know of sample designs. Loads nothing heavy."""

DESIGNS = {
    "auto": "compare the plots with the area, and give intervals unless they plainly miss a part",
    "probability": "the plots were placed at random or on a grid: always give intervals",
    "other": "the plots were chosen, such as along roads: give no design-based interval",
}
