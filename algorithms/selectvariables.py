from ..core.environment.packages import MODELLING
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import layer_output
from .framework.reports import RESPONSE_REPORT
from .shared import modelling


class SelectVariables(Algorithm):
    """Chooses the predictors of a response with one selector, on all the plots.

    Use it to see which predictors matter, or to write only those to a raster. A model that is
    validated on this selection looks better than it is, because the selection has seen every plot.
    For an honest accuracy, give all the predictors to 'Compare methods' or 'Train model', which
    select inside each fold.
    """

    title = "Select variables"
    section = Section.MODEL
    keywords = "feature selection, stepwise, lasso, boruta, vsurf, genetic, importance"
    needs = MODELLING

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            *modelling.TABLE_PARAMETERS,
            modelling.SELECTOR,
            modelling.GROUP,
            modelling.LEARNER.but(
                label="Learner, for the genetic searches",
                help="The model whose fit a genetic search scores. Other selectors ignore it.",
                advanced=True,
                meanings=None,
            ),
            modelling.SEED,
            *modelling.EXPERT_PARAMETERS,
            layer_output(
                "OUTPUT",
                "Predictors",
                "A row for each: whether it is selected, its correlation with the response, and "
                "any importance or coefficient.",
            ),
            RESPONSE_REPORT,
            modelling.SELECTED,
        ]

    def execute(self, call: Call) -> None:
        from ..core.execution.runtime import info, stage
        from ..core.names import listing
        from ..core.validation.method import Method
        from ..core.validation.selected import select, selection_table

        table, validation = modelling.read_plots(call)
        settings = modelling.method_settings(call)
        method = Method(call["SELECTOR"], call["LEARNER"], settings, call["SEED"])
        with stage("Selecting"):
            selector = select(table, method, validation.tuning_groups(table))
        rows = selection_table(table, selector)
        selected = [table.names[column] for column in selector.selected_]
        info(" ".join([f"Selected {len(selected)}: {listing(selected)}.", *selector.notes_]))
        call["OUTPUT"](rows)
        call.results["SELECTED"] = ";".join(selected)
        if call["REPORT"]:
            from ..core.report.selection import write_selection_report

            write_selection_report(call["REPORT"], table, method, selector, rows)
