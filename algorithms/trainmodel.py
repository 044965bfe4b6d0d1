from dataclasses import replace

from ..core.environment.packages import MODELLING
from ..core.execution.runtime import info, stage
from .framework import parameters as p
from .framework.base import Algorithm, Section
from .framework.call import Call
from .framework.outputs import layer_output
from .framework.reports import RESPONSE_REPORT
from .shared import modelling as m
from .shared.predictors import PREDICTOR_SET, RASTERS, predictor_set
from .shared.responses import response_parameters


class TrainModel(Algorithm):
    """Fits one selector and one learner to the plots, and saves a model that can be mapped.

    The accuracy comes from held-out plots, with selection and tuning repeated inside each training
    fold. The model is then fitted to all the plots. The held-out errors also calibrate the map's
    prediction intervals and its area of applicability.

    The model is one file of plain data. It holds no plot coordinates, and is safe to open when it
    comes from someone else.
    """

    title = "Train model"
    section = Section.MODEL
    keywords = "fit, regression, random forest, cross-validation, accuracy"
    needs = MODELLING

    def parameters(self) -> list[p.Parameter | p.Result]:
        return [
            *m.TABLE_PARAMETERS,
            *response_parameters("TABLE"),
            m.SELECTOR.but(role="selector"),
            m.LEARNER.but(role="learner"),
            p.layer(
                "COMPARISON",
                "Accuracy of the choice",
                "From 'Compare methods', if that chose this method. A winner's own score includes "
                "the luck that made it win, and this one does not.",
                role="comparison",
                optional=True,
            ),
            *m.VALIDATION_PARAMETERS,
            m.DESIGN,
            PREDICTOR_SET.but(
                help="The set that the plots were sampled from. The model keeps its fitted "
                "settings, so that another scene's PC1 or texture cannot pass for this one's."
            ),
            RASTERS.but(
                help="The rasters that the plots were sampled from, for the same purpose.",
                advanced=True,
            ),
            *m.EXPERT_PARAMETERS,
            p.SCHEDULER,
            m.MODEL,
            layer_output(
                "PREDICTIONS",
                "Held-out predictions",
                "The plots with their design, observed and predicted, for an area estimate.",
                "TABLE",
                role="predictions",
                optional=True,
            ).but(made_by_default=True),
            RESPONSE_REPORT,
            m.SELECTED,
            *m.SCORES,
        ]

    def execute(self, call: Call) -> None:
        from ..core.mapping.model_file import save_model
        from ..core.mapping.more_responses import more_tables, train_more
        from ..core.mapping.training import find_recipes, optimistic_scores, train
        from ..core.predictors.predictor_set import gather
        from ..core.validation.choice import read_choice
        from ..core.validation.comparison import validate
        from ..core.validation.method import Method

        table, plan = m.table_and_plan(call)
        more = more_tables(call["TABLE"], table, call["MORE_RESPONSES"], call["PARTS"])
        stored = predictor_set(call)
        offered = gather(call["RASTERS"], stored) if stored or call["RASTERS"] else []
        find_recipes(table.names, offered)  # refuses the wrong set before the long work
        method = Method(call["SELECTOR"], call["LEARNER"], m.method_settings(call), call["SEED"])
        chosen = None
        if call["COMPARISON"]:
            chosen, description = read_choice(call["COMPARISON"].table, table, method)
            plan = replace(plan, description=description)
        with stage("Validating", 0, 0.7):
            held_out = validate(table, method, plan)
        with stage("Fitting to all plots", 0.7, 0.75):
            training = train(table, plan, held_out, offered, chosen)
        with stage("Further responses", 0.75, 0.8):
            training = train_more(
                training,
                more,
                lambda own, folds: train(
                    own, folds, validate(own, method, folds), offered, or_mean=True
                ),
            )
        model, scores = training.model, training.scores
        info(
            f"On held-out plots, R² is {scores.r2:.3f} and RMSE {scores.rmse:.4g}. The model uses "
            f"{len(model.names)} of {len(table.names)} predictors."
        )
        save_model(model, call["MODEL"])
        call.results.update(SELECTED=";".join(model.names), R2=scores.r2, RMSE=scores.rmse)
        if call["PREDICTIONS"]:
            with stage("Predicting the plots", 0.8, 0.85):
                call["PREDICTIONS"](training.predicted_plots(call["TABLE"]))
        if call["REPORT"]:
            from ..core.report.training import write_training_report
            from ..core.validation.diagnostics import diagnose

            with stage("Writing the report", 0.85, 1):
                optimistic = optimistic_scores(training)
                diagnostics = diagnose(training.table, training.fit)
                write_training_report(call["REPORT"], training, optimistic, diagnostics)
