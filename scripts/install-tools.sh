#!/usr/bin/env bash
# Installs the pinned linters, the test runners of the SDKs, and the libraries that the examples import.
set -euo pipefail
cd "$(dirname "$0")/.."

python3 -m venv scripts/lint/.venv
scripts/lint/.venv/bin/pip install --quiet --disable-pip-version-check \
    -r scripts/lint/requirements.txt -r examples/libraries/python/requirements-0.14.13.txt \
    -r bench/faults/requirements.txt -r sdk/python/tests/requirements.txt \
    -r examples/stacks/python/requirements.txt

git ls-files '*package-lock.json' | while read -r lock; do
    # npm writes the first file when it installs, so what is there already is kept.
    [[ ${lock%/*}/node_modules/.package-lock.json -nt $lock ]] || npm ci --silent --prefix "${lock%/*}"
done
