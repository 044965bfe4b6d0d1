"""The parameters that selecting, comparing and training share, and their reading."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.learners.catalog import LEARNERS
from ...core.mapping.catalog import MODEL_FILES
from ...core.selection.catalog import SCREENING, SELECTORS
from ...core.validation import catalog
from ..framework import parameters as p
from ..framework.call import Call
from ..framework.outputs import file_output
from .maps import MASK_CLASSES, forest_mask
from .sample_design import design_parameters

if TYPE_CHECKING:
    from ...core.tables.plot_table import PlotTable
    from ...core.validation.splits import SplitPlan, Validation

TABLE = p.layer(
    "TABLE",
    "Plot table",
    "A row for each plot, such as the output of 'Sample predictors at plots'.",
    role="table",
)
# Without a suggestion, a dialog starts on the first column, which is usually the plots' ids.
RESPONSE = p.field(
    "RESPONSE",
    "Column to model (biomass, volume, …)",
    "The response: what was measured at each plot. Per hectare, for totals to make sense.",
    "TABLE",
).but(suggested="agb_mg_ha", role="response")
PREDICTORS = p.fields(
    "PREDICTORS",
    "Predictors (none selected takes all that were sampled)",
    "The columns to choose from. Empty takes those that 'Sample predictors at plots' added.",
    "TABLE",
    optional=True,
)
GROUP, STRATUM, WEIGHT, DESIGN = design_parameters("TABLE")
BY = p.field(
    "BY",
    "Column of classes, for the accuracy",
    "Such as species. Gives the accuracy in each, for one pooled model and for a model of its own. "
    "Empty takes the strata, if there are any.",
    "TABLE",
    optional=True,
    advanced=True,
)
VALIDATION = p.choice(
    "VALIDATION",
    "Validation",
    "How plots are held out to measure the accuracy.",
    catalog.VALIDATIONS,
    "auto",
    words={
        "kfold": "Random folds",
        "loo": "Leave one out",
        "holdout": "Hold-out",
        "group": "Folds of whole clusters",
        "spatial": "Spatial folds",
    },
).but(meanings=catalog.VALIDATIONS)
FOLDS = p.integer(
    "FOLDS",
    "Folds",
    "The parts that the plots are split into.",
    catalog.FOLDS,
    2,
    catalog.MAX_FOLDS,
)
REPEATS = p.integer(
    "REPEATS",
    "Repeats",
    "How often the plots are split afresh. More repeats give steadier scores and take longer.",
    catalog.REPEATS,
    1,
    catalog.MAX_REPEATS,
)
TEST_SHARE = p.number(
    "TEST_SHARE",
    "Hold-out: share of the plots tested",
    "The other plots train the model.",
    catalog.TEST_SHARE,
    0.01,
    0.99,
    advanced=True,
)
AREA = p.area(
    "AREA",
    "Area to be mapped",
    "Polygons, or a mask raster. It tells clusters from scattered woods, and spatial validation "
    "holds plots out as far as this area lies from them. Empty takes the hull of the plots.",
    optional=True,
    advanced=True,
)
SEED = p.integer(
    "SEED", "Random seed", "The same seed gives the same result.", 0, 0, 2**31 - 1, advanced=True
)

SELECTOR = p.choice(
    "SELECTOR",
    "Selector (chooses the predictors)",
    "The help panel explains each.",
    SELECTORS,
    "lasso",
    words={key: row.words for key, row in SELECTORS.items()},
).but(meanings={key: row.summary for key, row in SELECTORS.items()})
LEARNER = p.choice(
    "LEARNER",
    "Learner (the kind of model)",
    "The help panel explains each.",
    LEARNERS,
    "forest",
    words={key: row.words for key, row in LEARNERS.items()},
).but(meanings={key: row.summary for key, row in LEARNERS.items()})
# For a workflow that otherwise chooses for itself.
OWN_METHOD = tuple(
    p.choice(
        each.name,
        each.label,
        "Automatic compares the usual few, and takes the best.",
        ["auto", *table],
        "auto",
        words=each.words,
        advanced=True,
    )
    for each, table in ((SELECTOR, SELECTORS), (LEARNER, LEARNERS))
)
SELECTED = p.Result("SELECTED", "Selected predictors")
SCORES = (
    p.Result("R2", "R² on held-out plots", is_number=True),
    p.Result("RMSE", "RMSE on held-out plots", is_number=True),
)
MODEL = file_output("MODEL", "Model", "For 'Apply model'.", MODEL_FILES, role="model")

_ENTRIES = (*SELECTORS.values(), *LEARNERS.values())
SETTINGS = (*SCREENING, *(setting for row in _ENTRIES for setting in row.settings))

TABLE_PARAMETERS = (TABLE, RESPONSE, PREDICTORS)
VALIDATION_PARAMETERS = (
    *(VALIDATION, FOLDS, REPEATS, GROUP, STRATUM, WEIGHT, TEST_SHARE, AREA),
    MASK_CLASSES.but(advanced=True),
    SEED,
)
EXPERT_PARAMETERS = tuple(p.expert(SETTINGS))


def read_plots(call: Call) -> tuple[PlotTable, Validation]:
    """The clean table and the validation asked for. A parameter not declared takes its default."""
    from ...core.mapping.plot_inputs import plot_inputs
    from ...core.validation.splits import Validation

    asked = Validation(
        call.get("VALIDATION", "auto"),
        call.get("FOLDS", catalog.FOLDS),
        call.get("REPEATS", catalog.REPEATS),
        call["SEED"],
        call.get("TEST_SHARE", catalog.TEST_SHARE),
    )
    return plot_inputs(
        call["TABLE"],
        call["RESPONSE"],
        call["PREDICTORS"],
        asked,
        group=call["GROUP"],
        stratum=call.get("STRATUM", ""),
        weight=call.get("WEIGHT", ""),
        design=call.get("DESIGN", "auto"),
        by=call.get("BY", ""),
        area=forest_mask(call, "AREA") if call.get("AREA", None) else None,
    )


def table_and_plan(call: Call) -> tuple[PlotTable, SplitPlan]:
    table, validation = read_plots(call)
    return table, validation.design(table)


def method_settings(call: Call) -> dict[str, Any]:
    """The values of EXPERT_PARAMETERS, for `Method`."""
    return call.settings(SETTINGS)
