"""The five published studies as chains. docs/recipes.md says where each departs from its paper."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from chain_parts import DESIGN, MASK, PLOTS, SET, Chain, Expression, Input, Own, Result, Step

FIGURES = Own(
    "FIGURES",
    "Folder for figures and tables",
    "Each step gets a folder in it, with its figures as SVG and PNG and its tables as CSV.",
    kind="folder",
)
_LABEL = "RESPONSE_LABEL"
_SAMPLED = Result("sampleplots", "OUTPUT")
_TEMPORARY = "TEMPORARY_OUTPUT"
_THEN = "The recommended method is then mapped, and the area's mean and total are estimated."
_GENETIC = ("GA_POPULATION", "GA_GENERATIONS")
_INDICES_003 = ["NDVI", "EVI", "GARI", "GCI", "GDVI", "GNDVI", "SAVI", "SR", "DVI"]
_MEASURES = ["mean", "homogeneity", "contrast", "dissimilarity", "entropy", "asm", "correlation"]
_TEXTURES_003 = {"WINDOWS": "5", "MEASURES": [*_MEASURES, "variance", "energy", "maxprob"]}


def reporting(folder: str, step: Step) -> Step:
    """The step, with its report as an output and its figures in a folder of FIGURES."""
    path = Expression(f"if(length(@FIGURES), @FIGURES || '/{folder}', NULL)", [FIGURES])
    report = {"REPORT": f"{folder.replace('_', ' ').capitalize()} report"}
    return replace(
        step, values={**step.values, "FIGURES": path}, outputs={**step.outputs, **report}
    )


def on_plots(table: Result, predictors: Any = None) -> dict[str, Any]:
    return {"TABLE": table, "PREDICTORS": predictors or Result(table.step, "PREDICTORS")}


def study(
    plots: Mapping[str, Any],
    sources: Mapping[str, Result],
    settings: Sequence[str],
    fixed: Mapping[str, Any],
    methods: Mapping[str, Any],
) -> list[Step]:
    """Screening, the comparison, and the winner's map and estimates.

    The user may change the `settings`. Those and the `fixed` ones also go to the final model, and
    `methods` only to the comparison.
    """
    shared = {**plots, **fixed, "AREA": Input("MASK")}
    winner = {
        "PREDICTORS": Result("comparemethods", "BEST_PREDICTORS"),
        "SELECTOR": Result("comparemethods", "BEST_SELECTOR"),
        "LEARNER": Result("comparemethods", "BEST_LEARNER"),
        "COMPARISON": Result("comparemethods", "COMPARISON"),
        "REPEATS": 1,  # its accuracy is the comparison's
    }
    design = (*DESIGN, _LABEL, "SEED", *settings, "FOLDS")
    return [
        reporting(
            "screening",
            Step("screenpredictors", ("RESPONSE", _LABEL), {**plots, "OUTPUT": _TEMPORARY}),
        ),
        reporting(
            "comparison",
            Step(
                "comparemethods",
                (*design, "BY", "VALIDATION", "REPEATS"),
                {**shared, **methods},
                {"OUTPUT": "Methods"},
            ),
        ),
        reporting(
            "model",
            Step(
                "trainmodel",
                (*design, "DESIGN"),
                {**shared, **winner, **sources},
                {"MODEL": "Model"},
            ),
        ),
        Step(
            "applymodel",
            MASK,
            {"MODEL": Result("trainmodel", "MODEL"), **sources},
            {"OUTPUT": "Map"},
        ),
        reporting(
            "estimate",
            Step(
                "estimatearea",
                (*MASK, "ZONES", "ZONE_FIELD", "REGISTER", "UNITS", _LABEL),
                {
                    "MAP": Result("applymodel", "OUTPUT"),
                    "PLOTS": Result("trainmodel", "PREDICTIONS"),
                },
                {"OUTPUT": "Estimates"},
            ),
        ),
    ]


def sampled(inputs: Sequence[str], recipe: Mapping[str, Any]) -> list[Step]:
    return [
        Step("definepredictors", inputs, recipe, {"OUTPUT": "Predictor set"}),
        Step("sampleplots", PLOTS, SET),
    ]


def equation(
    folder: str, plots: Mapping[str, Any], method: Mapping[str, Any], settings: Sequence[str] = ()
) -> Step:
    """One more model, for its coefficients and its residuals."""
    values = {**plots, **method, "AREA": Input("MASK"), "REPEATS": 1, "MODEL": _TEMPORARY}
    return reporting(
        folder, Step("trainmodel", (*DESIGN, _LABEL, "FOLDS", *settings), values, name=folder)
    )


def search(
    folder: str, plots: Mapping[str, Any], method: Mapping[str, Any], settings: Sequence[str] = ()
) -> Step:
    """One selection on all the plots, for the course of its search."""
    inputs, values = (
        ("RESPONSE", "GROUP", _LABEL, *settings),
        {**plots, **method, "OUTPUT": _TEMPORARY},
    )
    return reporting(folder, Step("selectvariables", inputs, values, name=folder))


def _linear() -> Chain:
    plots, screen = on_plots(_SAMPLED), {"SCREEN": True}
    selectors = [
        "all",
        "stepwise",
        "aic",
        "bic",
        "cp",
        "lasso",
        "adaptive_lasso",
        "scad",
        "garrote",
    ]
    sun = Own(
        "SUN_ZENITH",
        "Sun's zenith (degrees)",
        "With an elevation model and the azimuth, slopes are corrected for the light.",
        kind="number",
    )
    azimuth = Own("SUN_AZIMUTH", "Sun's azimuth (degrees)", "Clockwise from north.", kind="number")
    image = Own(
        "IMAGE", "Image", "A stack of Landsat or Sentinel-2 bands.", kind="raster", required=True
    )
    dem = Own("DEM", "Elevation model", "For the topographic correction.", kind="raster")
    return Chain(
        "Study: ten linear methods",
        "Corrects an image for haze and slopes, screens its bands and their textures, and compares "
        f"ten ways to select and fit a linear model, by five times ten folds. {_THEN}",
        [
            Step("reflectance", ("SENSOR", "HAZE"), {"INPUT": image}),
            Step(
                "topographiccorrection",
                MASK,
                {
                    "INPUT": Result("reflectance", "OUTPUT"),
                    "DEM": dem,
                    "SUN_ZENITH": sun,
                    "SUN_AZIMUTH": azimuth,
                },
                only_if="@SUN_ZENITH > 0",
            ),
            *sampled(
                ("SENSOR", "WINDOWS"),
                {
                    "IMAGE": Expression(
                        "coalesce(@Topographic_correction_OUTPUT, @Reflectance_OUTPUT)"
                    ),
                    "INDICES": ["none"],
                    "TEXTURE_OF": "blue,green,red,nir,swir1,swir2",
                    "CONVENTION": "envi",
                },
            ),
            equation("least_squares", plots, {"SELECTOR": "all", "LEARNER": "linear", **screen}),
            search("scad", plots, {"SELECTOR": "scad", "SCAD_TUNE": True, **screen}),
            *study(
                plots,
                SET,
                (),
                screen,
                {"SELECTORS": selectors, "LEARNERS": ["linear"], "EXTRA_METHODS": "all+ridge"},
            ),
        ],
        {"WINDOWS": "3,5,9,11,13,15,19", "FOLDS": 10, "REPEATS": 5},
    )


def _lidar() -> Chain:
    names = [
        *(f"zq{tenth}0" for tenth in range(1, 10)),
        "zmax",
        "pzabove2",
        *(f"zd{tenth}" for tenth in range(1, 10)),
    ]
    metrics = Own(
        "METRICS", "Height metrics", "The candidates; up to 20.", ";".join(names), required=True
    )
    plots = on_plots(Result("pointcloudmetrics", "OUTPUT_PLOTS"), metrics)
    rasters = {"RASTERS": Result("pointcloudmetrics", "OUTPUT")}
    selectors = ["all", "best_single", "ga_aic", "ga_rmse", "rf_conditional"]
    genetic = {"SELECTOR": "ga_aic", "LEARNER": "logistic"}
    return Chain(
        "Study: genetic selection for LiDAR",
        "Compares five ways to select height metrics for a logistic model, in 100 splits of 70 to "
        f"30, by their accuracy and by the precision of the area's mean. {_THEN}",
        [
            Step(
                "pointcloudmetrics",
                (*PLOTS, "CUTOFF"),
                {"INPUT": Input("CLOUD")},
                {"OUTPUT": "Metrics"},
            ),
            search("genetic_search", plots, {**genetic, "GA_EXHAUSTIVE": True}, _GENETIC),
            *study(
                plots,
                rasters,
                (*_GENETIC, "TREES"),
                {},
                {
                    "SELECTORS": selectors,
                    "LEARNERS": ["logistic"],
                    "KEEP_TOP": Input("KEEP_TOP"),
                    **rasters,
                },
            ),
        ],
        {"RADIUS": 8.92, "CUTOFF": 2, "VALIDATION": "holdout", "REPEATS": 100, "KEEP_TOP": 5},
    )


def _stepwise_forest() -> Chain:
    plots, limit = on_plots(_SAMPLED), {"MAX_VIF": 5}
    methods = {
        "SELECTORS": ["stepwise", "rf_ranking", "boruta", "vsurf", "stepwise_rf"],
        "LEARNERS": ["forest"],
        "PREDICTOR_GROUPS": "without textures = *, -*_w*; with textures = *",
    }
    return Chain(
        "Study: stepwise random forest",
        "Compares five ways to select predictors for a random forest, without and with textures of "
        f"Sentinel-2's red-edge bands, and one model against a model for each class. {_THEN}",
        [
            *sampled(
                ("IMAGE", "SENSOR", "DEM", "CELL_SIZE", "WINDOWS"),
                {
                    "INDICES": ["NDVI", "EVI", "RGVI", "ARVI", "RENDVI", "RECI", "RESR"],
                    "TERRAIN": ["elevation", "slope", "aspect"],
                    "TEXTURE_OF": "B5,B6,B7,B8A",
                    "RESAMPLING": "cubic",
                },
            ),
            equation("stepwise", plots, {"SELECTOR": "stepwise", "LEARNER": "linear", **limit}),
            *study(plots, SET, ("TREES",), {**limit, "TUNE_FOREST": True}, {**methods, **SET}),
        ],
        {"CELL_SIZE": 25, "WINDOWS": "3,5,7,9,11", "REPEATS": 1, "TREES": 200},
    )


def _pca_texture() -> Chain:
    indices = [f"{name}*" for name in _INDICES_003]
    basic = "radar_*, elevation, slope, aspect"
    groups = (
        f"PCA = {basic}, PC*; VI = {basic}, {', '.join(indices)}; "
        f"Band = *, -PC*, -{', -'.join(indices)}; All = *"
    )
    optical = {
        "COMPONENTS": 3,
        "INDICES": _INDICES_003,
        "TERRAIN": ["elevation", "slope", "aspect"],
        "SMOOTHING": 3,
    }
    radar = {
        "EXTEND": Result("optical", "OUTPUT"),
        "IMAGE": Own(
            "RADAR", "Radar image", "Such as PALSAR-2's HH and HV.", kind="raster", required=True
        ),
        "SENSOR": "radar",
        "PREFIX": "radar",
        "MEAN_WINDOW": 3,
        "RADAR_FEATURES": ["db", "difference", "sum", "normalised_difference"],
        "COMPONENTS": 2,
        "TEXTURE_OF": "PC1,PC2",
    }
    common = {**_TEXTURES_003, "RESAMPLING": "cubic"}
    return Chain(
        "Study: textures of principal components",
        "Compares four random forests with recursive elimination: on radar and terrain with the "
        f"components, indices or bands of an image and their textures, or with all. {_THEN}",
        [
            Step(
                "definepredictors",
                ("IMAGE", "SENSOR", "DEM", "TEXTURE_OF"),
                optical | common,
                name="optical",
            ),
            *sampled(("POLARISATIONS",), radar | common),
            reporting(
                "components",
                Step(
                    "principalcomponents",
                    MASK,
                    {"INPUT": Input("IMAGE"), "COMPONENTS": 3, "OUTPUT": _TEMPORARY},
                ),
            ),
            *study(
                on_plots(_SAMPLED),
                SET,
                ("TREES",),
                {"RFE_TUNE": True},
                {"SELECTORS": ["rfe"], "LEARNERS": ["forest"], "PREDICTOR_GROUPS": groups},
            ),
        ],
        {
            "TEXTURE_OF": "PC1,PC2,PC3,NDVI,SR,GARI,B4,B5,B11",
            "FOLDS": 3,
            "REPEATS": 1,
            "TREES": 100,
        },
        required=("DEM",),
    )


def _learners() -> Chain:
    terrain = ["elevation", "slope", "trasp", "tsi", "wetness"]
    terrain += [f"{kind}_curvature" for kind in ("profile", "plan", "total")]
    return Chain(
        "Study: four learners, tuned by a genetic search",
        "Compares linear regression, nearest neighbours, support vectors and model trees, "
        f"each selected and tuned by five genetic searches, and tests their ranks. {_THEN}",
        [
            *sampled(
                ("IMAGE", "SENSOR", "DEM", "IRRADIANCE"),
                {
                    "INDICES": ["NDVI", "MSAVI2", "SAVI", "LAI", "FPAR", "ALBEDO", "FSR"],
                    "TERRAIN": terrain,
                    "TERRAIN_SMOOTHING": 5,
                    "TEXTURE_OF": "NDVI",
                    "WINDOWS": "3,5,7",
                    "MEASURES": [*_MEASURES, "std"],
                },
            ),
            *study(
                on_plots(_SAMPLED),
                SET,
                (*_GENETIC, "GA_RUNS"),
                {},
                {"SELECTORS": ["ga_tuned"], "LEARNERS": ["linear", "knn", "svr", "model_trees"]},
            ),
        ],
        {
            "RADIUS": 25,
            "IRRADIANCE": 1000,
            "REPEATS": 1,
            "VALIDATION": "auto",
            "GA_RUNS": 5,
            "GA_POPULATION": 20,
            "GA_GENERATIONS": 20,
        },
    )


STUDIES = {
    "study_linear": _linear(),
    "study_lidar": _lidar(),
    "study_stepwise_forest": _stepwise_forest(),
    "study_pca_texture": _pca_texture(),
    "study_learners": _learners(),
}
