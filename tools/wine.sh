#!/usr/bin/env bash
# tools/wine.sh FOLDER ARGUMENT...: runs Windows Python under Wine. FOLDER is filled on first use.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift
export WINEPREFIX="$folder/wine" WINEDEBUG=-all
# Wine's own C runtime lacks functions that numpy calls; conda's Python brings Microsoft's.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winedbg.exe="
python="$folder/python"

if [ ! -e "$folder/ready" ]; then
    create() {
        rm -rf "$python"
        CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --prefix "$python" \
            --platform win-64 --channel conda-forge python=3.12 "$@"
    }
    create gdal || { echo "No GDAL for Windows: the tests that need it will be skipped."; create; }
    # pip reads requirements as for this system, so those of Windows alone are named.
    "$root/tools/in-env" python -m pip install --quiet --no-compile --only-binary=:all: \
        --platform win_amd64 --python-version 3.12 --target "$python/Lib/site-packages" \
        "${root}[test]" colorama tzdata pip
    rm -r "$python/Lib/site-packages/standwise"
    rm "$python/DLLs/_wmi.pyd"  # Wine 8 cannot answer it, and `platform` does without.
    wine winecfg -v win10
    touch "$folder/ready"
fi
ln -sfn "$root" "$python/Lib/site-packages/standwise"  # the checkout may have moved
export WINEPATH="Z:$python;Z:$python/Library/bin"
export GDAL_DATA="Z:$python/Library/share/gdal" PROJ_DATA="Z:$python/Library/share/proj"
export NUMBA_CACHE_DIR="Z:$folder/kernels" PYTHONPYCACHEPREFIX="Z:$folder/bytecode"
# Python under Wine starts only with pipes or a terminal.
true | wine "$python/python.exe" "$@" 2>&1 | cat
