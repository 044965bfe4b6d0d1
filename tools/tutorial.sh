#!/usr/bin/env bash
# tools/tutorial.sh FOLDER: see tutorial.py.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1/user/profiles/default/QGIS" "$1/temporary"
cd "$1"
printf '[PythonPlugins]\nstandwise=true\n' | cat - "$root/tools/offline.ini" > user/profiles/default/QGIS/QGIS3.ini
export TMPDIR="$PWD/temporary"
QT_QPA_PLATFORM=xcb xvfb-run --auto-servernum --server-args="-screen 0 1400x1000x24" \
    "$root/tools/in-env" timeout 560 \
    qgis --nologo --noversioncheck --profiles-path "$PWD/user" --code "$root/tools/tutorial.py"
