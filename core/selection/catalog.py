"""The selectors. A new selector is one module and one row."""

from ..catalog import CatalogEntry, Setting
from ..learners.catalog import TREES

P_ENTER = Setting(
    "p_enter", "Stepwise: p-value to enter", "A predictor enters below this F-test p-value.", 0.05
)
P_REMOVE = Setting(
    "p_remove", "Stepwise: p-value to remove", "A predictor leaves above this p-value.", 0.10
)
MAX_VIF = Setting(
    "max_vif",
    "Stepwise: largest variance inflation factor",
    "A predictor may not enter if any VIF would pass this; 10 is usual. 0 sets no cap.",
    0.0,
    0,
    1e6,
)
SCAD_A = Setting(
    "scad_a", "SCAD: a", "Where the penalty levels off, as a multiple of λ.", 3.7, 2.01, 100
)
SCAD_TUNE = Setting(
    "scad_tune",
    "SCAD: tune a",
    "Chooses it from 2.1 to 5 by inner cross-validation, which takes 30 times as long.",
    False,
)
GA_POPULATION = Setting(
    "ga_population", "Genetic search: population", "Subsets in each generation.", 50, 4, 2000
)
GA_GENERATIONS = Setting(
    "ga_generations",
    "Genetic search: most generations",
    "The search stops earlier once it no longer improves.",
    100,
    1,
    5000,
)
GA_SPLITS = Setting(
    "ga_splits",
    "Genetic search: repeated splits",
    "Above 1, searches that many random parts of the training plots and keeps the predictors "
    "chosen most often.",
    1,
    1,
    1000,
)
GA_KEEP = Setting(
    "ga_keep",
    "Genetic search: predictors kept over the splits",
    "0 keeps as many as a typical split chose.",
    0,
    0,
    5000,
)
GA_EXHAUSTIVE = Setting(
    "ga_exhaustive",
    "Genetic search: compare with an exhaustive search",
    "Also finds the best subset of each size, for up to 20 predictors.",
    False,
)
GA_RUNS = Setting(
    "ga_runs",
    "Genetic search with tuning: runs",
    "The run with the lowest inner error is kept. A comparison also scores the mean run.",
    1,
    1,
    20,
)
RFE_TUNE = Setting(
    "rfe_tune",
    "Recursive elimination: then tune the forest",
    "Searches a grid of the forest learner's settings on the chosen predictors.",
    False,
)
SHORTLIST = Setting(
    "shortlist", "Shortlist: predictors kept", "Fewer map faster, and less accurately.", 24, 1, 5000
)
SCREEN = Setting(
    "screen",
    "Screen the predictors before selection",
    "Applies the three screening limits inside each training fold.",
    False,
)
SCREEN_P = Setting(
    "screen_p",
    "Screening: largest p-value against the response",
    "A predictor whose correlation with the response is less significant goes. 1 keeps all.",
    0.05,
)
SCREEN_CORRELATION = Setting(
    "screen_correlation",
    "Screening: largest correlation between predictors",
    "Of two predictors with a larger |r|, the one less correlated with the response goes. "
    "1 drops only copies.",
    0.9,
)
SCREEN_VIF = Setting(
    "screen_vif",
    "Screening: largest variance inflation factor",
    "The predictor with the largest VIF goes until none passes this; 10 is usual. 0 sets no cap.",
    0.0,
    0,
    1e6,
)
SCREENING_LIMITS = (SCREEN_P, SCREEN_CORRELATION, SCREEN_VIF)
# These go with any selector, through `Method.settings`.
SCREENING = (SCREEN, *SCREENING_LIMITS)
_GENETIC = (GA_POPULATION, GA_GENERATIONS)

SELECTORS = {
    "all": CatalogEntry("selection.everything:KeepAll", "All predictors", "No selection."),
    "best_single": CatalogEntry(
        "selection.best_single:BestSingle",
        "Best single predictor",
        "The one most correlated with the response.",
    ),
    "stepwise": CatalogEntry(
        "selection.stepwise:Stepwise",
        "Stepwise regression",
        "Adds and removes predictors by F-tests.",
        (P_ENTER, P_REMOVE, MAX_VIF),
    ),
    "aic": CatalogEntry(
        "selection.aic:BackwardAic", "Backward AIC", "Drops predictors while the AIC falls."
    ),
    "bic": CatalogEntry(
        "selection.best_subset:BestSubsetBic",
        "Best subset by BIC",
        "Exact search; favours small models.",
    ),
    "cp": CatalogEntry(
        "selection.best_subset:BestSubsetCp", "Best subset by Mallows' Cp", "Exact search."
    ),
    "lasso": CatalogEntry(
        "selection.lasso:Lasso", "Lasso", "Shrinks the coefficients of weak predictors to zero."
    ),
    "adaptive_lasso": CatalogEntry(
        "selection.adaptive_lasso:AdaptiveLasso",
        "Adaptive Lasso",
        "A second Lasso that penalises strong predictors less.",
    ),
    "scad": CatalogEntry(
        "selection.scad:Scad",
        "SCAD",
        "A penalty that leaves large coefficients unshrunk.",
        (SCAD_A, SCAD_TUNE),
    ),
    "garrote": CatalogEntry(
        "selection.garrote:Garrote",
        "Non-negative garrote",
        "Scales least-squares coefficients down, some to zero.",
    ),
    "ga_aic": CatalogEntry(
        "selection.genetic:GeneticAic",
        "Genetic search by AIC",
        "Evolves subsets of a linear model, or of the logistic one if that is the learner.",
        (*_GENETIC, GA_SPLITS, GA_KEEP, GA_EXHAUSTIVE),
        uses_learner=True,
    ),
    "ga_rmse": CatalogEntry(
        "selection.genetic:GeneticRmse",
        "Genetic search by RMSE",
        "The same search, scored by RMSE adjusted for the number of parameters.",
        (*_GENETIC, GA_SPLITS, GA_KEEP, GA_EXHAUSTIVE),
        uses_learner=True,
    ),
    "ga_tuned": CatalogEntry(
        "selection.genetic_tuned:GeneticTuned",
        "Genetic search with tuning",
        "Evolves the predictors and the learner's settings together, by inner validation.",
        (*_GENETIC, GA_RUNS),
        uses_learner=True,
        is_slow=True,
    ),
    "rf_ranking": CatalogEntry(
        "selection.rf_ranking:ForestRanking",
        "Random forest, permutation importance",
        "The best top-k predictors by permutation importance.",
        (TREES,),
        is_slow=True,
    ),
    "rf_conditional": CatalogEntry(
        "selection.rf_conditional:ConditionalRanking",
        "Random forest, conditional importance",
        "The same, by an importance that discounts mere correlation with other predictors.",
        (TREES,),
        is_slow=True,
    ),
    "stepwise_rf": CatalogEntry(
        "selection.stepwise_rf:StepwiseForest",
        "Stepwise forest",
        "Tries predictors in order of importance and keeps those that lower the forest's error.",
        (TREES,),
        is_slow=True,
    ),
    "boruta": CatalogEntry(
        "selection.boruta:Boruta",
        "Boruta",
        "Keeps every predictor that beats shuffled copies of them all.",
        (TREES,),
        is_slow=True,
    ),
    "vsurf": CatalogEntry(
        "selection.vsurf:Vsurf",
        "VSURF",
        "Threshold, interpretation and prediction steps.",
        (TREES,),
        is_slow=True,
    ),
    "rfe": CatalogEntry(
        "selection.rfe:RecursiveElimination",
        "Recursive elimination",
        "Drops a forest's weakest predictors, to the size that cross-validates best.",
        (TREES, RFE_TUNE),
        is_slow=True,
    ),
    "shortlist": CatalogEntry(
        "selection.shortlist:Shortlist",
        "Shortlist",
        "A fixed number: the first to enter the Lasso, then a forest's most important.",
        (SHORTLIST,),
    ),
}
