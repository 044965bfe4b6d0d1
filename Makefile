# The environment is made in .conda on first use. Set STANDWISE_ENV to use one of your own.
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
ENV := $(or $(STANDWISE_ENV),.conda)
READY := $(ENV)/.installed
# Other systems are kept outside the checkout, since they hold links to it.
ELSEWHERE ?= $(HOME)/.cache/standwise
RUN := tools/in-env
PLUGIN := __init__.py plugin.py algorithms core desktop

.PHONY: test test-wine test-arm64 first-map pictures lint demo bench zip docs chains translation

test: $(READY)
	$(RUN) pytest -n 2 --dist loadfile

# Core's tests on other systems, outside CI. ONLY narrows them. See docs/release.md.
test-wine test-arm64: test-%: $(READY)
	tools/$*.sh "$(ELSEWHERE)/$*" -m pytest -p no:cacheprovider $(or $(ONLY),tests/core)

# A new user's way from the ZIP to a map, in a QGIS that lacks the packages.
first-map: build/markdown $(ELSEWHERE)/clean
	rm -f "$(ELSEWHERE)"/first-map/*.zip
	PYTHONPATH=build/markdown python3 tools/package.py "$(ELSEWHERE)/first-map"
	tools/first_map.sh "$(ELSEWHERE)/clean" "$(ELSEWHERE)/first-map"

# Follows the tutorial in the desktop program, and takes its pictures.
pictures: $(READY)
	rm -rf "$(ELSEWHERE)/tutorial"
	tools/tutorial.sh "$(ELSEWHERE)/tutorial"
	cp $(patsubst %,"$(ELSEWHERE)/tutorial/%.png",toolbox mapbiomass map layout report modeler) docs/images

$(ELSEWHERE)/clean:
	"$(CONDA)" create --yes --quiet --prefix "$@" --channel conda-forge python=3.12 qgis=3.44 pip

lint: $(READY)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) bandit --quiet --recursive $(PLUGIN)
	$(RUN) flake8 --isolated --select QGS4 $(PLUGIN)
	cd "$(ENV)/addons" && "$(CURDIR)/$(RUN)" mypy --config-file standwise/pyproject.toml \
		standwise/plugin.py standwise/algorithms standwise/core standwise/desktop

demo: $(READY)
	$(RUN) tools/demo.sh demo

bench: $(READY)
	$(RUN) python -m benchmarks $(ONLY)

zip: build/markdown
	PYTHONPATH=build/markdown python3 tools/package.py dist

# All that the ZIP needs, so that building it fetches no QGIS.
build/markdown:
	python3 -m pip install --quiet --target $@ markdown-it-py

docs: $(READY)
	$(RUN) python tools/reference.py docs/algorithms.md

chains: $(READY)
	QT_HASH_SEED=0 $(RUN) python tools/chains.py models

translation: $(READY)
	@test -n "$(TO)" || { echo "Name the language, as in: make translation TO=de"; exit 1; }
	$(RUN) python tools/translation.py i18n/standwise_$(TO).ts

# An environment named by STANDWISE_ENV is its owner's: it is completed, and never replaced.
ifndef STANDWISE_ENV
$(READY): .conda/.ready
endif
$(READY): pyproject.toml
	$(RUN) python -m pip install --quiet --editable ".[dev]"
	mkdir -p "$(ENV)/addons" && ln -sfn "$(CURDIR)" "$(ENV)/addons/standwise"
	$(RUN) qgis_process plugins list | grep -q '^\* standwise' || $(RUN) qgis_process plugins enable standwise
	touch $@

.conda/.ready: environment.yml
	@test -n "$(CONDA)" || { echo "Install micromamba, mamba or conda first: QGIS comes from conda-forge."; exit 1; }
	rm -rf .conda
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.conda" --file environment.yml
	touch $@
