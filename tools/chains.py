"""Writes the modeler chains that ship with the plugin: python tools/chains.py FOLDER"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from headless import algorithms
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF

from standwise.plugin import Provider

Source = QgsProcessingModelChildParameterSource
_COLUMNS = (150, 470, 770)  # of the inputs, the steps and the outputs, in the designer


class Input(NamedTuple):
    name: str


class Result(NamedTuple):
    step: str
    output: str


@dataclass(frozen=True)
class Step:
    algorithm: str
    inputs: Sequence[str] = ()  # parameters that the chain asks its user for, under the same names
    values: Mapping[str, Any] = field(default_factory=dict)  # an `Input`, a `Result`, or a value
    outputs: Mapping[str, str] = field(default_factory=dict)  # the chain's label for each


@dataclass(frozen=True)
class Chain:
    title: str
    about: str
    steps: Sequence[Step]
    defaults: Mapping[str, Any] = field(default_factory=dict)


_PLOTS = ("PLOTS", "RADIUS", "X_FIELD", "Y_FIELD", "PLOTS_CRS")
_DESIGN = ("RESPONSE", "GROUP", "STRATUM", "WEIGHT", "MASK_CLASSES")
_MASK = ("MASK", "MASK_CLASSES")
_SET = {"PREDICTOR_SET": Result("definepredictors", "OUTPUT")}
_THEN = "Compares methods on held-out plots, maps the best, and estimates the area's mean."


def modelling(table: Result, predictors: Mapping[str, Result], selectors: list[str]) -> list[Step]:
    """From a sampled table to an estimate. The predictions carry the design to the last step."""
    plots = {
        "TABLE": table,
        "PREDICTORS": Result(table.step, "PREDICTORS"),
        "AREA": Input("MASK"),
        "REPEATS": 3,
    }
    winner = {
        "SELECTOR": Result("comparemethods", "BEST_SELECTOR"),
        "LEARNER": Result("comparemethods", "BEST_LEARNER"),
        "COMPARISON": Result("comparemethods", "COMPARISON"),
    }
    return [
        Step(
            "comparemethods",
            _DESIGN,
            {**plots, "SELECTORS": selectors, "LEARNERS": ["linear", "forest"]},
            {"REPORT": "Comparison report"},
        ),
        Step(
            "trainmodel",
            (*_DESIGN, "DESIGN"),
            {**plots, **winner, **predictors},
            {"MODEL": "Model", "REPORT": "Model report"},
        ),
        Step(
            "applymodel",
            _MASK,
            {"MODEL": Result("trainmodel", "MODEL"), **predictors},
            {"OUTPUT": "Map"},
        ),
        Step(
            "estimatearea",
            (*_MASK, "ZONES", "ZONE_FIELD", "UNITS"),
            {"MAP": Result("applymodel", "OUTPUT"), "PLOTS": Result("trainmodel", "PREDICTIONS")},
            {"OUTPUT": "Estimates", "REPORT": "Estimate report"},
        ),
    ]


def from_imagery(
    inputs: Sequence[str], recipe: Mapping[str, Any], selectors: list[str]
) -> list[Step]:
    return [
        Step("definepredictors", inputs, recipe, {"OUTPUT": "Predictor set"}),
        Step("sampleplots", _PLOTS, _SET),
        *modelling(Result("sampleplots", "OUTPUT"), _SET, selectors),
    ]


CHAINS = {
    "optical": Chain(
        "Biomass from optical imagery",
        f"Bands, indices and terrain as predictors. {_THEN}",
        from_imagery(("IMAGE", "SENSOR", "DEM"), {}, ["bic", "lasso"]),
    ),
    "pca_texture": Chain(
        "Biomass from component textures",
        f"Textures of the first two principal components as predictors, with the bands. {_THEN} "
        "Also writes the selected predictors.",
        [
            *from_imagery(
                ("IMAGE", "SENSOR"),
                {"COMPONENTS": 3, "INDICES": ["none"], "TEXTURE_OF": "PC1,PC2", "WINDOWS": "3,5,7"},
                ["stepwise", "lasso"],
            ),
            Step(
                "writepredictors",
                values={**_SET, "NAMES": Result("trainmodel", "SELECTED")},
                outputs={"OUTPUT": "Selected predictors"},
            ),
        ],
    ),
    "lidar": Chain(
        "Biomass from LiDAR",
        f"Height metrics of a point cloud as predictors, in cells as large as the plots. {_THEN}",
        [
            Step("pointcloudmetrics", _PLOTS, {"INPUT": Input("CLOUD")}, {"OUTPUT": "Metrics"}),
            *modelling(
                Result("pointcloudmetrics", "OUTPUT_PLOTS"),
                {"RASTERS": Result("pointcloudmetrics", "OUTPUT")},
                ["bic", "lasso"],
            ),
        ],
        {"RADIUS": 10},
    ),
}


def build(chain: Chain) -> QgsProcessingModelAlgorithm:
    model = QgsProcessingModelAlgorithm(chain.title, "Standwise")
    help_texts = {"ALG_DESC": chain.about}
    for row, step in enumerate(chain.steps):
        child = QgsProcessingModelChildAlgorithm(f"standwise:{step.algorithm}")
        child.setChildId(step.algorithm)
        child.setDescription(child.algorithm().displayName())
        child.setPosition(QPointF(_COLUMNS[1], 90 + 130 * row))
        for name, value in {**{name: Input(name) for name in step.inputs}, **step.values}.items():
            child.addParameterSources(name, [_source(value)])
            if isinstance(value, Input) and value.name not in help_texts:
                definition = _definition(
                    chain, value.name, child.algorithm().parameterDefinition(name)
                )
                component = QgsProcessingModelParameter(value.name)
                component.setPosition(QPointF(_COLUMNS[0], 45 * len(help_texts)))
                model.addModelParameter(definition, component)
                help_texts[value.name] = definition.help()
        child.setModelOutputs(
            {
                label: _output(step, name, label, 110 + 130 * row + 45 * place)
                for place, (name, label) in enumerate(step.outputs.items())
            }
        )
        model.addChildAlgorithm(child)
    model.setHelpContent(help_texts)
    model.setParameterOrder(list(help_texts)[1:])
    model.updateDestinationParameters()
    return model


def _source(value: Any) -> Source:
    if isinstance(value, Input):
        return Source.fromModelParameter(value.name)
    if isinstance(value, Result):
        return Source.fromChildOutput(*value)
    return Source.fromStaticValue(value)


def _definition(chain: Chain, name: str, first_use: Any) -> Any:
    """A parameter of the same name describes an input best, as MASK does rather than AREA."""
    registry = QgsApplication.processingRegistry()
    uses = (
        registry.algorithmById(f"standwise:{s.algorithm}") for s in chain.steps if name in s.inputs
    )
    definition = next((use.parameterDefinition(name) for use in uses), first_use).clone()
    definition.setName(name)
    if name in chain.defaults:
        definition.setDefaultValue(chain.defaults[name])
    if name in ("IMAGE", "PLOTS"):
        definition.setFlags(definition.flags() & ~Qgis.ProcessingParameterFlag.Optional)
    if definition.type() == "field" and definition.parentLayerParameterName() == "TABLE":
        definition.setParentLayerParameterName("PLOTS")
    return definition


def _output(step: Step, name: str, label: str, y: int) -> QgsProcessingModelOutput:
    output = QgsProcessingModelOutput(label, label)
    output.setChildId(step.algorithm)
    output.setChildOutputName(name)
    output.setPosition(QPointF(_COLUMNS[2], y))
    return output


def main() -> None:
    with algorithms():
        provider = Provider()
        QgsApplication.processingRegistry().addProvider(provider)
        for name, chain in CHAINS.items():
            build(chain).toFile(str(Path(sys.argv[1], f"{name}.model3")))


if __name__ == "__main__":
    main()
