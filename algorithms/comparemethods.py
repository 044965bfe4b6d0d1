from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.environment.packages import MODELLING
from ..core.learners.catalog import LEARNERS
from ..core.selection.catalog import SELECTORS
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import folder_output, layer_output
from .framework.reports import RESPONSE_REPORT
from .shared import modelling
from .shared.maps import forest_mask
from .shared.predictors import PREDICTOR_SET, RASTERS, predictor_set

if TYPE_CHECKING:
    from ..core.validation.evaluation import Evaluation
    from ..core.workflows.method_maps import MethodMap


class CompareMethods(Algorithm):
    """Validates every selector with every learner on the same folds, and recommends one method.

    Screening, selection, scaling and tuning all run inside each training fold, so the scores hold
    for plots that the model has not seen. Clustered or adjacent plots get spatial folds.

    The recommendation is the simplest method within 2% of the lowest RMSE. Its selector and learner
    can feed 'Train model'. The report adds tests of the differences, the stability of each
    selection, and the precision that each method would give an area estimate.
    """

    title = "Compare methods"
    section = Section.MODEL
    keywords = "cross-validation, accuracy, benchmark, model selection, spatial, stability"
    needs = MODELLING

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            *modelling.TABLE_PARAMETERS,
            p.choices(
                "SELECTORS",
                "Selectors (choose the predictors)",
                "Each is tried with each learner.",
                SELECTORS,
                ("all", "stepwise", "lasso"),
            ).but(meanings=modelling.SELECTOR.meanings, words=modelling.SELECTOR.words),
            p.choices(
                "LEARNERS",
                "Learners (kinds of model)",
                "Each is tried with each selector.",
                LEARNERS,
                ("linear", "forest"),
            ).but(meanings=modelling.LEARNER.meanings, words=modelling.LEARNER.words),
            *modelling.VALIDATION_PARAMETERS,
            p.names(
                "EXTRA_METHODS",
                "Further methods",
                "Single pairs to add to the comparison, such as all+ridge,boruta+forest.",
                optional=True,
                advanced=True,
            ),
            p.text(
                "PREDICTOR_GROUPS",
                "Predictor groups to compare",
                "Runs every method on each named group. 'plain = *, -*_w*; textured = *' compares "
                "without and with textures: * stands for any text, and - takes predictors out.",
                optional=True,
                advanced=True,
            ),
            modelling.BY,
            PREDICTOR_SET.but(
                help="The set that the plots were sampled from. The report then has each method's "
                "map of the area, and its estimate of the mean.",
                advanced=True,
            ),
            RASTERS.but(help="In place of a predictor set, for the same purpose.", advanced=True),
            p.integer(
                "KEEP_TOP",
                "Validate again on the most chosen predictors",
                "Keeps this many over all the splits, as some studies do. The report marks their "
                "scores as optimistic. 0 leaves this out.",
                0,
                0,
                5000,
                advanced=True,
            ),
            *modelling.EXPERT_PARAMETERS,
            p.SCHEDULER,
            layer_output(
                "OUTPUT", "Methods compared", "A row for each method, the lowest RMSE first."
            ),
            layer_output(
                "COMPARISON",
                "Accuracy of the choice",
                "For 'Train model', whose accuracy then allows for having picked the winner.",
                role="comparison",
                optional=True,
            ).but(made_by_default=True),
            RESPONSE_REPORT,
            folder_output(
                "TABLES",
                "Folder for all tables",
                "CSV files of the indicators, tests, fold scores, selections and predictions.",
                optional=True,
            ),
            p.Result("BEST_SELECTOR", "Recommended selector", role="selector"),
            p.Result("BEST_LEARNER", "Recommended learner", role="learner"),
            p.Result("BEST_PREDICTORS", "Predictors that the recommended method chooses from"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.execution.runtime import info, stage
        from ..core.tables.export import write_csv
        from ..core.validation.choice import choice_table
        from ..core.validation.comparison import compare, cross_methods
        from ..core.validation.evaluation import evaluate
        from ..core.validation.predictor_groups import parse_groups

        methods = cross_methods(
            call["SELECTORS"],
            call["LEARNERS"],
            call["EXTRA_METHODS"],
            modelling.method_settings(call),
            call["SEED"],
        )
        table, plan = modelling.table_and_plan(call)
        groups = parse_groups(call["PREDICTOR_GROUPS"], table.names)
        share = 0.98 if table.classes is None else len(methods) / (len(methods) + 1)
        with stage("Validating", 0, share):
            comparison = compare(table, methods, plan, groups)
        with stage("Evaluating", share, 1):
            evaluation = evaluate(comparison)

        chosen = evaluation.recommendation.chosen
        info(f"Recommended: {chosen.name}. {evaluation.recommendation.reason}")
        call["OUTPUT"](evaluation.summary)
        if call["COMPARISON"]:
            call["COMPARISON"](choice_table(comparison))
        call.results["BEST_SELECTOR"] = chosen.method.selector
        call.results["BEST_LEARNER"] = chosen.method.learner
        call.results["BEST_PREDICTORS"] = ";".join(table.names[c] for c in chosen.candidate.columns)
        if call["TABLES"]:
            for name, rows in evaluation.tables().items():
                write_csv(rows, call.draft_in(call["TABLES"], f"{name}.csv"))
        if call["REPORT"]:
            with stage("Writing the report", 1, 1):
                _report(call, evaluation)


def _report(call: Call, evaluation: Evaluation) -> None:
    from ..core.report.comparison import write_comparison_report
    from ..core.validation.evaluation import evaluate
    from ..core.validation.most_chosen import compare_most_chosen

    again = call["KEEP_TOP"] and compare_most_chosen(evaluation.comparison, call["KEEP_TOP"])
    top = evaluate(again) if again else None
    write_comparison_report(
        call["REPORT"], evaluation, _maps(call, evaluation), top, _maps(call, top)
    )


def _maps(call: Call, evaluation: Evaluation | None) -> list[MethodMap]:
    if not (evaluation and (call["RASTERS"] or call["PREDICTOR_SET"])):
        return []
    from ..core.workflows.method_maps import map_methods

    mask = forest_mask(call, "AREA") if call["AREA"] else None
    return map_methods(evaluation, call["RASTERS"], predictor_set(call), mask)
