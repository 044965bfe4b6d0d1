"""Small models of simulated plots.

As a script, `models.py NAME LEARNER` stores one more example beside the released ones, which must
never change.
"""

import json
import sys
from pathlib import Path

import numpy as np
from plot_tables import planted_table

from standwise.core.mapping.model_file import VERSION, save_model
from standwise.core.mapping.training import train
from standwise.core.validation.comparison import validate
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation

STORED = Path(__file__).parent / "stored"
PROBES = np.array([[0.0, 0.0, 0.0], [1.0, -0.5, 0.25], [-1.5, 1.0, -2.0]])


def trained(table=None, selector="all", learner="linear", offered=(), **validation):
    table = table or planted_table(40, 3)
    plan = Validation(**{"folds": 4, "repeats": 1, **validation}).design(table)
    method = Method(selector, learner, {"trees": 10})
    return train(table, plan, validate(table, method, plan), offered)


def answers(model):
    predicted = model.predict(PROBES)
    return np.vstack(
        [predicted, *model.interval(predicted, 0.8), model.domain.dissimilarity(PROBES)]
    )


if __name__ == "__main__":
    name, learner = sys.argv[1:]
    folder = STORED / f"models_v{VERSION}"
    expected = json.loads((folder / "answers.json").read_text())
    assert name not in expected, "a stored example is never replaced"
    model = trained(learner=learner).model
    save_model(model, folder / f"{name}.swm")
    expected[name] = answers(model).round(5).tolist()
    (folder / "answers.json").write_text(json.dumps(expected) + "\n")
