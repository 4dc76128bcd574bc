#!/bin/sh
# Builds the wheel, and installs it with the locked versions of its dependencies into a new environment at $1.
set -eu
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check uv
"$tools/bin/uv" build --quiet --wheel --python python3 --out-dir "$tools/dist"
"$tools/bin/uv" venv --quiet --python python3 "$1"
"$tools/bin/uv" pip install --quiet --python "$1" --compile-bytecode --constraints requirements.lock "$tools"/dist/*.whl
