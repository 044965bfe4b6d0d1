#!/usr/bin/env bash
# tools/first_map.sh CLEAN_ENV FOLDER: see first_map.py. pip sees only wheels fetched beforehand.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export STANDWISE_ENV="$1"
rm -rf "$2/user" "$2"/*.png
cd "$2"

if [ ! -d wheels ]; then
    numpy=$("$root/tools/in-env" python -c "import numpy; print(numpy.__version__)")
    "$root/tools/in-env" python -m pip download --quiet --only-binary=:all: --dest wheels \
        "${root}[lidar]" "numpy==$numpy"
fi
# Offline, QGIS's own downloads fail, and say so on the message bar.
mkdir -p user/profiles/default/QGIS
cp "$root/tools/offline.ini" user/profiles/default/QGIS/QGIS3.ini
QT_QPA_PLATFORM=xcb PIP_NO_INDEX=1 PIP_FIND_LINKS="$PWD/wheels" MPLCONFIGDIR="$PWD/user" \
    xvfb-run --auto-servernum --server-args="-screen 0 1400x850x24" "$root/tools/in-env" \
    env -u QGIS_PLUGINPATH timeout 1500 \
    qgis --nologo --noversioncheck --profiles-path "$PWD/user" --code "$root/tools/first_map.py"
