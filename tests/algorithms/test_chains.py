"""The chains of models/ in the toolbox. test_models.py checks what they compute."""

import sys

from commands import ROOT
from qgis.core import QgsProcessingModelAlgorithm


def test_every_chain_is_in_the_toolbox_with_all_its_parameters(provider):
    for _ in ("as loaded", "as refreshed"):
        for file in ROOT.glob("models/*.model3"):
            stored, listed = QgsProcessingModelAlgorithm(), provider.algorithm(f"chain_{file.stem}")
            stored.fromFile(str(file))
            for chain in (listed, listed.create()):
                assert chain.id() == f"standwise:chain_{file.stem}"
                assert chain.displayName() == stored.name() and chain.canExecute()[0]
                assert len(chain.parameterDefinitions()) == len(stored.parameterDefinitions())
                assert chain.destinationParameterDefinitions()
        provider.refreshAlgorithms()


def test_a_chain_names_the_packages_that_it_lacks(provider, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    can, why = provider.algorithm("chain_optical").canExecute()
    assert not can and "numba (missing)" in why
