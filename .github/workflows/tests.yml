# Checked with actionlint. It has not yet run.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: Linux, as .ci/run
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
        shell: bash -el {0}

  core:
    name: Core on ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2022, macos-15, macos-15-intel]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - run: git config --global core.autocrlf false
        shell: bash
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: environment.yml
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pytest -n auto --dist loadfile tests/core
      - name: Installing, in QGIS
        run: python -m pytest tests/algorithms/test_desktop.py tests/algorithms/test_checkinstallation.py
        env:
          QT_QPA_PLATFORM: offscreen

  qgis-4:
    name: QGIS 4
    runs-on: ubuntu-24.04
    container: qgis/qgis:4.0-questing
    timeout-minutes: 60
    env:
      QT_QPA_PLATFORM: offscreen
      QGIS_PLUGINPATH: /tmp/addons
    steps:
      - uses: actions/checkout@v4
      - name: Install, holding QGIS's numpy
        run: |
          apt-get update && apt-get install --yes python3-venv
          python3 -m venv --system-site-packages /tmp/env
          numpy=$(python3 -c "import numpy; print(numpy.__version__)")
          /tmp/env/bin/pip install --editable ".[dev]" "numpy==$numpy"
          mkdir "$QGIS_PLUGINPATH" && ln -s "$PWD" "$QGIS_PLUGINPATH/standwise"
      - name: Test
        run: |
          packages=$(/tmp/env/bin/python -c "import site; print(site.getsitepackages()[0])")
          PYTHONPATH="$packages:/usr/share/qgis/python:/usr/share/qgis/python/plugins" \
            /tmp/env/bin/python -m pytest -n auto --dist loadfile
