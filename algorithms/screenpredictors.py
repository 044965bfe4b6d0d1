from ..core.selection.catalog import SCREENING_LIMITS
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import layer_output
from .framework.reports import RESPONSE_REPORT
from .shared.modelling import PREDICTORS, RESPONSE, TABLE


class ScreenPredictors(Algorithm):
    """Shows how predictors relate to the response and to each other, and drops the weak and the
    redundant ones.

    It gives each predictor's Pearson correlation and p-value, variance inflation factors, the
    condition number, principal components and a heat map of correlations.

    Use it to get to know a table. It looks at every plot, so a model validated on its selection
    seems better than it is. To measure accuracy, switch on the same screening in the advanced
    parameters of the comparison or the training, where it runs inside each fold.
    """

    title = "Screen predictors"
    section = Section.MODEL
    keywords = "correlation, Pearson, VIF, collinearity, condition number, PCA, heat map, filter"
    needs = ("numpy", "pandas", "scipy", "numba", "matplotlib")

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            TABLE,
            RESPONSE,
            PREDICTORS,
            *(limit.but(advanced=False) for limit in p.expert(SCREENING_LIMITS)),
            layer_output(
                "OUTPUT",
                "Screened predictors",
                "A row for each, with its figures and whether it is kept.",
            ),
            RESPONSE_REPORT,
            p.Result("SELECTED", "Predictors kept"),
        ]

    def execute(self, call: Call) -> None:
        from ..core.linear.overview import screen_table
        from ..core.tables.plot_table import prepare_table

        table = prepare_table(call["TABLE"].table, call["RESPONSE"], call["PREDICTORS"])
        found = screen_table(table, **call.settings(SCREENING_LIMITS))
        call["OUTPUT"](found.rows())
        call.results["SELECTED"] = ";".join(found.selected)
        if call["REPORT"]:
            from ..core.report.screening import write_screening_report

            write_screening_report(call["REPORT"], found)
