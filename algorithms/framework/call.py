"""One run of an algorithm: its values by name, and its outputs, which appear together or not."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    NULL,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProviderRegistry,
)

from ...core.catalog import Setting
from ...core.errors import InputError, OutputError
from ...core.execution.runtime import check_cancelled, current_journal
from ...core.files import Drafts, final_folder, require_room
from ...core.names import listing
from .declarations import Output, Parameter, Result
from .loading import Look, load_with

if TYPE_CHECKING:
    from ...core.raster.source import Source

_SHAPEFILE = (".dbf", ".shx", ".prj", ".cpg")
# Formats in which a file holds many layers.
_CONTAINERS = (".gpkg", ".sqlite", ".xlsx", ".ods")
_LAYERS = ("source", "vector", "raster", "layer", "multilayer")
_NAMED_BY_QGIS = ("extent", "crs")
_NOT_REPORTED = ("THREADS", "SCHEDULER", "COMPRESSION")  # results do not depend on them


class Call:
    """`call["NAME"]` is a parameter's value, in the form that its factory states."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        declared: Sequence[Parameter | Result],
        values: dict[str, Any],
        context: QgsProcessingContext,
    ) -> None:
        self.algorithm, self.values, self.context = algorithm, values, context
        self.results: dict[str, Any] = {}
        self.drafts: dict[str, Path] = {}  # by the names of their outputs
        self.looks: dict[str, Look] = {}
        self.protected_layers: list[dict[str, Any]] = []
        # For each layer, the columns that QGIS shows under another name.
        self.true_names: dict[str, dict[str, str]] = {}
        self._parameters = {p.name: p for p in declared if isinstance(p, Parameter)}
        self._read: dict[str, Any] = {}
        self._inputs: list[Path] = []
        self._targets: list[Path] = []
        self._drafts = Drafts()
        self._deferred: list[Callable[[], None]] = []

    def __getitem__(self, name: str) -> Any:
        if name not in self._read:
            parameter = self._parameters[name]
            # An output is also wanted for the sake of one that goes with it.
            outputs = [each.name for each in parameter.companions if isinstance(each, Output)]
            is_unset = all(map(self.is_blank, (name, *outputs)))
            if is_unset and isinstance(parameter, Output) and not parameter.optional:
                raise OutputError(f"Say where to write {name}.")
            self._read[name] = parameter.unset if is_unset else parameter.read(self, name)
        return self._read[name]

    def is_blank(self, name: str) -> bool:
        given = self.given(name)
        if isinstance(given, QgsProcessingOutputLayerDefinition):  # a batch wraps even a blank
            given = given.sink.valueAsString(self.context.expressionContext())[0]
        return given is None or given == NULL or given in ("", [], [""])

    def get(self, name: str, absent: Any) -> Any:
        """The value of a parameter that the algorithm may not have."""
        return self[name] if name in self._parameters else absent

    def accompanied_by(self, companion: str) -> list[str]:
        """The names of the parameters that have this companion."""
        declared = self._parameters.values()
        return [p.name for p in declared if any(c.name == companion for c in p.companions)]

    def settings(self, settings: Iterable[Setting]) -> dict[str, Any]:
        """The values of `parameters.expert(settings)`, by the names that core uses."""
        return {setting.name: self[setting.name.upper()] for setting in settings}

    def given(self, name: str) -> Any:
        value = self.values.get(name)
        return self.algorithm.parameterDefinition(name).defaultValue() if value is None else value

    def ask(self, form: str, name: str) -> Any:
        """QGIS's own reading of a parameter: `parameterAs<form>`."""
        return getattr(self.algorithm, f"parameterAs{form}")(self.values, name, self.context)

    @contextmanager
    def outputs_together(self) -> Iterator[None]:
        """Read every parameter, so that faults show before the work; publish outputs after it."""
        with self._drafts:
            for name in sorted(
                self._parameters, key=lambda n: isinstance(self._parameters[n], Output)
            ):
                self[name]
            current_journal().settings.update(self._as_given())
            yield
            check_cancelled()
            self._check_drafts()
            for publish in self._deferred:
                publish()

    def _as_given(self) -> Iterator[tuple[str, str]]:
        """For reports, which are passed on: so files without folders, and no addresses."""
        for name, parameter in self._parameters.items():
            value, kind = self[name], self.algorithm.parameterDefinition(name).type()
            if isinstance(parameter, Output) or name in _NOT_REPORTED or value is parameter.unset:
                continue
            if kind in _LAYERS:
                layers = self.ask("LayerList", name) or [self.ask("Layer", name)]
                value = [_file_name(layer) for layer in layers if layer] or "a selection"
            elif kind in _NAMED_BY_QGIS:
                value = self.ask("String", name)
            shown = value.name if isinstance(value, Path) else value
            text = listing(shown) if isinstance(shown, list) else str(shown)
            yield f"{parameter.label} ({name})", text

    def _check_drafts(self) -> None:
        """All, before any is published. Only now are their companions, such as headers, known."""
        for file in self._drafts.files():
            _refuse_overwriting(self._inputs, [final_folder(file) / file.name])
            require_room(file)

    def defer(self, publish: Callable[[], None]) -> None:
        """For an output that cannot be drafted: write it when all the work has succeeded."""
        self._deferred.append(publish)

    def draft(self, name: str, target: str) -> Path:
        self.results[name] = target
        self.drafts[name] = self.draft_in(Path(target).parent, Path(target).name)
        return self.drafts[name]

    def draft_in(self, folder: Path, file_name: str) -> Path:
        target = folder / file_name
        if any(target.resolve() == other.resolve() for other in self._targets):
            raise OutputError(f"Two outputs are both '{target}'. Give each its own file.")
        self._targets.append(target)
        _refuse_overwriting(self._inputs, [target])
        _refuse_losing_layers(target)
        return self._drafts.add(target)

    def protect(self, path: Path) -> None:
        """Mark a file as an input, which no output may replace."""
        self._inputs.append(path)
        _refuse_overwriting([path], self._targets)

    def protect_raster(self, source: Source) -> None:
        from ...core.raster.source import files_of

        self.protect(Path(source.location))
        # A predictor set may name a raster that is gone, and that this run does not need.
        with suppress(InputError):
            for file in files_of(source):
                self.protect(file)

    def protect_layer(self, layer: QgsMapLayer | None) -> None:
        if layer:
            parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
            self.protected_layers.append(parts)
            if parts.get("path"):
                path = Path(parts["path"])
                for suffix in _SHAPEFILE if path.suffix.lower() == ".shp" else ():
                    self.protect(path.with_suffix(suffix))
                self.protect(path)

    def show(self, name: str, /, **look: Any) -> None:
        """Set how an output's layer will look: any fields of `Look`."""
        self.looks[name] = replace(self.looks.get(name, Look()), **look)

    def prepare_loading(self) -> None:
        """Stacks the layers as their outputs are declared, the first on top."""
        # An optional output may have had nothing to hold.
        unwritten = {self.results.pop(n) for n in self.drafts if not Path(self.results[n]).exists()}
        loading = self.context.layersToLoadOnCompletion()
        if unwritten.intersection(loading):
            kept = {source: loading[source] for source in loading.keys() - unwritten}
            self.context.setLayersToLoadOnCompletion(kept)
        for rank, output in enumerate(reversed(self.algorithm.outputDefinitions()), 1):
            target = self.results.get(output.name())
            if isinstance(target, str) and self.context.willLoadLayerOnCompletion(target):
                details = self.context.layerToLoadOnCompletionDetails(target)
                look = self.looks.get(output.name(), Look())
                load_with(details, look, output.description(), rank)


def _file_name(layer: QgsMapLayer) -> str:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts.get("path") or "").name or layer.name()


def _refuse_losing_layers(target: Path) -> None:
    """An output replaces its whole file, so that file may hold only an earlier output."""
    if target.suffix.lower() in _CONTAINERS and target.is_file():
        layers = QgsProviderRegistry.instance().querySublayers(str(target))
        names = {layer.name() for layer in layers} - {"layer_styles"}
        # QGIS names a GeoPackage's layer after the file, up to the first dot.
        own = {target.stem, target.name.partition(".")[0]}
        if len(names) > 1 or (target.suffix.lower() == ".gpkg" and names - own):
            raise OutputError(
                f"'{target}' holds other layers, which would be lost: {listing(sorted(names), 5)}. "
                "Write to a new file, or add a layer to this one with 'Save to GeoPackage'."
            )


def _refuse_overwriting(inputs: Sequence[Path], targets: Sequence[Path]) -> None:
    for target in filter(Path.exists, targets):
        if any(path.exists() and path.samefile(target) for path in inputs):
            raise OutputError(f"'{target}' is an input of this run. Give the output another name.")
