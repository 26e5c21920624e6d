#!/usr/bin/env bash
# Installs the Python package from its git repository, and gates a class with it by `check` and by
# `serve`. It sees committed work only.
set -euo pipefail
cd "$(dirname "$0")/.."

repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset CRDTKIT PYTHONPATH
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target/copies}
export MATURIN_PEP517_ARGS="--locked --profile dev --config $repository/scripts/unoptimized.toml"

url=git+file://$repository@$(git rev-parse HEAD)
cp examples/sdk/my_set.py "$scratch"
cd "$scratch"
python3 -m venv .venv
PATH=$scratch/.venv/bin:$PATH
pip install --quiet --disable-pip-version-check --no-cache-dir "$url"
crdtkit run --seeds 0 --ops 5 --adapter 'python my_set.py' >/dev/null
python -c 'import crdtkit, my_set; crdtkit.check(my_set.MySet, seeds="0", flags=["--ops=5"])'
echo "install: pip installs the command and the SDK from git"
