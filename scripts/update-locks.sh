#!/usr/bin/env bash
# Brings every Cargo.lock up to the workspace's dependencies, and keeps the versions that it pins.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files '*Cargo.lock' | while read -r lock; do
    cargo metadata --quiet --format-version 1 --manifest-path "${lock%.lock}.toml" >/dev/null
done
