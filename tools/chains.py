"""Writes the modeler chains that ship with the plugin: python tools/chains.py FOLDER"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from chain_parts import DESIGN, MASK, PLOTS, SET, Chain, Expression, Input, Own, Result, Step
from headless import algorithms
from qgis.analysis import QgsNativeAlgorithms
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildDependency,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtCore import QPointF
from studies import STUDIES

from standwise.plugin import Provider

Source = QgsProcessingModelChildParameterSource
_MOST_EVERYDAY = 12  # inputs outside the advanced ones
_FIRST_TO_HIDE = (
    "FOLDS",
    "VALIDATION",
    "REPEATS",
    "UNITS",
    "WINDOWS",
    "GROUP",
    "HAZE",
    "MASK_CLASSES",
)
_COLUMNS = (150, 470, 770)  # of the inputs, the steps and the outputs, in the designer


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
            DESIGN,
            {**plots, "SELECTORS": selectors, "LEARNERS": ["linear", "forest"]},
            {"REPORT": "Comparison report"},
        ),
        Step(
            "trainmodel",
            (*DESIGN, "DESIGN"),
            {**plots, **winner, **predictors},
            {"MODEL": "Model", "REPORT": "Model report"},
        ),
        Step(
            "applymodel",
            MASK,
            {"MODEL": Result("trainmodel", "MODEL"), **predictors},
            {"OUTPUT": "Map"},
        ),
        Step(
            "estimatearea",
            (*MASK, "ZONES", "ZONE_FIELD", "UNITS"),
            {"MAP": Result("applymodel", "OUTPUT"), "PLOTS": Result("trainmodel", "PREDICTIONS")},
            {"OUTPUT": "Estimates", "REPORT": "Estimate report"},
        ),
    ]


def from_imagery(
    inputs: Sequence[str], recipe: Mapping[str, Any], selectors: list[str]
) -> list[Step]:
    return [
        Step("definepredictors", inputs, recipe, {"OUTPUT": "Predictor set"}),
        Step("sampleplots", PLOTS, SET),
        *modelling(Result("sampleplots", "OUTPUT"), SET, selectors),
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
                values={**SET, "NAMES": Result("trainmodel", "SELECTED")},
                outputs={"OUTPUT": "Selected predictors"},
            ),
        ],
    ),
    "lidar": Chain(
        "Biomass from LiDAR",
        f"Height metrics of a point cloud as predictors, in cells as large as the plots. {_THEN}",
        [
            Step("pointcloudmetrics", PLOTS, {"INPUT": Input("CLOUD")}, {"OUTPUT": "Metrics"}),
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
        child.setChildId(step.name or step.algorithm)
        child.setDescription(child.algorithm().displayName() + f" ({step.name})" * bool(step.name))
        child.setPosition(QPointF(_COLUMNS[1], 90 + 130 * row))
        for name, value in {**{name: Input(name) for name in step.inputs}, **step.values}.items():
            child.addParameterSources(name, [_source(chain, value)])
            for used in value.inputs if isinstance(value, Expression) else [value]:
                if isinstance(used, Input | Own) and used.name not in help_texts:
                    first_use = child.algorithm().parameterDefinition(name)
                    is_own = isinstance(used, Own)
                    definition = (
                        _own_definition(used)
                        if is_own
                        else _definition(chain, used.name, first_use)
                    )
                    component = QgsProcessingModelParameter(used.name)
                    component.setPosition(QPointF(_COLUMNS[0], 45 * len(help_texts)))
                    model.addModelParameter(definition, component)
                    help_texts[used.name] = definition.help()
        child.setModelOutputs(
            {
                label: _output(step, name, label, 110 + 130 * row + 45 * place)
                for place, (name, label) in enumerate(step.outputs.items())
            }
        )
        if step.only_if:
            child.setDependencies([_condition(model, step, child.position().y())])
        model.addChildAlgorithm(child)
    _shorten_dialog(model)
    model.setHelpContent(help_texts)
    model.setParameterOrder(sorted(list(help_texts)[1:], key=lambda name: name == "FIGURES"))
    model.updateDestinationParameters()
    return model


def _source(chain: Chain, value: Any) -> Source:
    if isinstance(value, Expression):
        return Source.fromExpression(value.text)
    if isinstance(value, Input | Own):
        default = value.default if isinstance(value, Own) else chain.defaults.get(value.name)
        if default is None:
            return Source.fromModelParameter(value.name)
        # Where a script leaves an input out, QGIS would take the step's default, not the chain's.
        return Source.fromExpression(f"coalesce(@{value.name}, {default!r})")
    if isinstance(value, Result):
        return Source.fromChildOutput(*value)
    return Source.fromStaticValue(value)


def _condition(model: QgsProcessingModelAlgorithm, step: Step, y: float) -> Any:
    branch = QgsProcessingModelChildAlgorithm("native:condition")
    branch.setChildId(f"if_{step.algorithm}")
    branch.setDescription("If asked for")
    branch.setConfiguration({"conditions": [{"name": "yes", "expression": step.only_if}]})
    branch.setPosition(QPointF(_COLUMNS[2], y))
    return QgsProcessingModelChildDependency(model.addChildAlgorithm(branch), "yes")


def _own_definition(own: Own) -> Any:
    define = {
        "text": QgsProcessingParameterString,
        "raster": QgsProcessingParameterRasterLayer,
        "number": partial(
            QgsProcessingParameterNumber, type=Qgis.ProcessingNumberParameterType.Double
        ),
        "folder": partial(
            QgsProcessingParameterFile, behavior=Qgis.ProcessingFileParameterBehavior.Folder
        ),
    }[own.kind]
    definition = define(own.name, own.label, defaultValue=own.default, optional=not own.required)
    definition.setHelp(own.help)
    return definition


def _shorten_dialog(model: QgsProcessingModelAlgorithm) -> None:
    advanced = Qgis.ProcessingParameterFlag.Advanced
    everyday = {
        each.name(): each
        for each in model.parameterDefinitions()
        if not (each.isDestination() or each.flags() & advanced)
    }
    spare = [everyday[name] for name in _FIRST_TO_HIDE if name in everyday]
    for definition in spare[: max(len(everyday) - _MOST_EVERYDAY, 0)]:
        definition.setFlags(definition.flags() | advanced)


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
    if name in ("IMAGE", "PLOTS", *chain.required):
        definition.setFlags(definition.flags() & ~Qgis.ProcessingParameterFlag.Optional)
    if definition.type() == "field" and definition.parentLayerParameterName() == "TABLE":
        definition.setParentLayerParameterName("PLOTS")
    return definition


def _output(step: Step, name: str, label: str, y: int) -> QgsProcessingModelOutput:
    output = QgsProcessingModelOutput(label, label)
    output.setChildId(step.name or step.algorithm)
    output.setChildOutputName(name)
    output.setPosition(QPointF(_COLUMNS[2], y))
    return output


def main() -> None:
    with algorithms():
        provider = Provider()
        QgsApplication.processingRegistry().addProvider(QgsNativeAlgorithms())
        QgsApplication.processingRegistry().addProvider(provider)
        for name, chain in (CHAINS | STUDIES).items():
            build(chain).toFile(str(Path(sys.argv[1], f"{name}.model3")))


if __name__ == "__main__":
    main()
