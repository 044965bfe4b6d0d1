"""The computing of Standwise. Nothing here imports QGIS or Qt.

The names below are the public interface. Each is imported when it is first used, so a script
loads only the libraries that it needs, and modelling a table works without GDAL.
"""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "errors": ("Cancelled", "FitError", "InputError", "OutputError", "StandwiseError"),
    "execution.runtime": ("Feedback", "running"),
    "workflows.example": ("simulate_landscape",),
    "tables.features": ("Features",),
    "raster.source": ("open_raster",),
    "raster.shapes": ("read_features",),
    "predictors.optical.image": ("Optics",),
    "predictors.definition": ("Inputs", "Recipe", "define_predictors"),
    "predictors.predictor_set": ("PredictorSet", "load_predictors"),
    "predictors.transfer": ("transfer_predictors",),
    "plots.sampling": ("sample_plots",),
    "tables.plot_table": ("PlotTable", "prepare_table"),
    "selection.catalog": ("SELECTORS",),
    "learners.catalog": ("LEARNERS",),
    "validation.method": ("Method",),
    "validation.splits": ("Validation",),
    "validation.comparison": ("compare", "cross_methods", "validate"),
    "validation.choice": ("accuracy_of_choice", "recommend"),
    "validation.evaluation": ("evaluate",),
    "mapping.plot_inputs": ("plot_inputs",),
    "mapping.training": ("train",),
    "mapping.more_responses": ("more_tables", "train_more"),
    "mapping.model": ("Model",),
    "mapping.model_file": ("load_model", "save_model"),
    "mapping.matching": ("match_predictors",),
    "mapping.new_scene": ("model_predictors",),
    "mapping.prediction": ("predict_map",),
    "estimation.estimates": ("estimate_area",),
    "estimation.settings": ("AreaSettings",),
    "predictors.masks": ("mask_classes",),
    "workflows.biomass": ("map_biomass",),
    "report.comparison": ("write_comparison_report",),
    "report.training": ("write_training_report",),
    "report.exhibits": ("Destination",),
    "report.area": ("write_area_report",),
    "report.workflow": ("write_map_report",),
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
