#!/usr/bin/env bash
# Runs the tests of the Python and Node SDKs from their source, after scripts/install-tools.sh.
# scripts/check-packages.sh tests them as they are installed.
set -euo pipefail
CRDTKIT=$(realpath "${1:?usage: scripts/test-sdks.sh CRDTKIT}")
export CRDTKIT
cd "$(dirname "$0")/.."

PYTHONPATH=$PWD/sdk/python scripts/lint/.venv/bin/python -m pytest --quiet -p no:cacheprovider sdk/python/tests

cd sdk/node/test
ln -sfn ../.. node_modules/crdtkit
npm test
