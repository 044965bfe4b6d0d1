#!/usr/bin/env bash
# tools/arm64.sh FOLDER ARGUMENT...: runs Debian's arm64 Python and GDAL under qemu-user, on Debian.
# FOLDER is filled on first use. Nothing is installed in the system.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift
system="$folder/system"

if [ ! -e "$folder/ready" ]; then
    rm -rf "$system"
    mkdir -p "$folder"/apt/{lists,archives}/partial
    touch "$folder/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$folder/apt" -o Dir::State::status="$folder/apt/status"
        -o Dir::Cache="$folder/apt" -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends python3 python3-gdal python3-pip
    for package in "$folder"/apt/archives/*.deb; do dpkg --extract "$package" "$system"; done

    # A script takes the program's place, so that Python's children are emulated too.
    program=$(readlink -f "$system/usr/bin/python3")
    mv "$program" "$program.arm64"
    cat > "$program" <<SCRIPT
#!/bin/sh
exec qemu-aarch64 -cpu neoverse-n1 -L "$system" -0 "$program" \\
    -E LD_LIBRARY_PATH=/usr/lib/aarch64-linux-gnu/blas:/usr/lib/aarch64-linux-gnu/lapack \\
    "$program.arm64" "\$@"
SCRIPT
    chmod +x "$program"
    numpy=$("$program" -c "import numpy; print(numpy.__version__)")
    "$root/tools/in-env" python -m pip install --quiet --no-compile --only-binary=:all: \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        --python-version "${program##*python}" --target "$folder/packages" \
        "${root}[test]" "numpy==$numpy"
    rm -r "$folder/packages/standwise"
    touch "$folder/ready"
fi
ln -sfn "$root" "$folder/packages/standwise"  # the checkout may have moved
export PYTHONPATH="$folder/packages" PROJ_DATA="$system/usr/share/proj"
export NUMBA_CACHE_DIR="$folder/kernels" PYTHONPYCACHEPREFIX="$folder/bytecode"
unset PYTHONDONTWRITEBYTECODE  # emulated, every import would take minutes
exec "$system/usr/bin/python3" "$@"
