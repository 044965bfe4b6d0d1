"""The learners on offer. A new learner is one module and one row."""

from ..catalog import CatalogEntry, Setting

TREES = Setting(
    "trees", "Forest: trees", "More trees give steadier predictions and take longer.", 500, 1, 5000
)
MTRY = Setting(
    "mtry", "Forest: predictors tried at each split", "0 means a third of them.", 0, 0, 5000
)
MIN_SPLIT = Setting(
    "min_split",
    "Forest: fewest plots in a node that is split",
    "Larger values give smaller, smoother trees.",
    6,
    2,
    10_000,
)
TUNE_FOREST = Setting(
    "tune_forest",
    "Forest: tune the two settings above",
    "Chooses them by out-of-bag error, inside each training fold.",
    False,
)
MODEL_TREES = Setting(
    "model_trees", "Model trees: how many", "More give steadier predictions.", 100, 1, 1000
)
SVR_KERNEL = Setting(
    "svr_kernel",
    "Support vector regression: kernel",
    "The better one is found inside each training fold.",
    "rbf",
    choices=("rbf", "polynomial", "auto"),
    words=("Radial basis function", "Polynomial", "The better of the two"),
)
NEIGHBOURS = Setting(
    "neighbours",
    "Nearest neighbours: k",
    "0 chooses k by cross-validation inside each training fold.",
    0,
    0,
    200,
)

LEARNERS = {
    "linear": CatalogEntry(
        "learners.linear:LinearRegressor",
        "Linear regression",
        "Least squares, or a penalised selector's own coefficients.",
    ),
    "ridge": CatalogEntry(
        "learners.ridge:RidgeRegressor",
        "Ridge regression",
        "Linear, with coefficients shrunk to cope with correlated predictors.",
        complexity=1,
    ),
    "logistic": CatalogEntry(
        "learners.logistic:LogisticRegressor",
        "Logistic growth curve",
        "An S-shaped curve that is never negative and levels off.",
        complexity=2,
    ),
    "forest": CatalogEntry(
        "learners.forest:ForestRegressor",
        "Random forest",
        "The mean of many regression trees.",
        (TREES, MTRY, MIN_SPLIT, TUNE_FOREST),
        complexity=4,
    ),
    "model_trees": CatalogEntry(
        "learners.model_trees:ModelTreesRegressor",
        "Forest of model trees",
        "A random forest of M5 trees, which have a linear equation in each leaf.",
        (MODEL_TREES, MTRY),
        complexity=4,
    ),
    "svr": CatalogEntry(
        "learners.svr:SupportVectorRegressor",
        "Support vector regression",
        "A smooth non-linear surface, scaled and tuned on the training plots.",
        (SVR_KERNEL,),
        complexity=4,
    ),
    "knn": CatalogEntry(
        "learners.knn:NeighboursRegressor",
        "k nearest neighbours",
        "The weighted mean of the most similar plots.",
        (NEIGHBOURS,),
        complexity=3,
    ),
    "blend": CatalogEntry(
        "learners.blend:BlendRegressor",
        "Stacked ensemble",
        "Two Lassos, a forest and a kernel model, weighted by their held-out errors.",
        complexity=5,
    ),
}
