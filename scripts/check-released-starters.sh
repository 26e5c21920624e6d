#!/usr/bin/env bash
# Gates the three starters as the first release printed them. They are not in `cargo test`, which
# needs neither Python nor Node.js.
set -euo pipefail
crdtkit=$(realpath "${1:?usage: scripts/check-released-starters.sh CRDTKIT}")
cd "$(dirname "$0")/.."

export CARGO_TARGET_DIR=$PWD/target/released-starter
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cargo init --quiet --vcs none --name starter "$scratch"
cp tests/release/samples/starters/* "$scratch"
cd "$scratch"
mv adapter.rs src/main.rs
cargo add --quiet serde_json
cargo build --quiet --release

for adapter in 'python3 adapter.py' 'node adapter.js' 'cargo run --quiet --release'; do
    for command in run "explore --replicas 2 --updates 3 --merges 3"; do
        # shellcheck disable=SC2086 # The command is several words.
        "$crdtkit" $command --adapter "$adapter" >output || { cat output && exit 1; }
    done
    echo "released starters: '$adapter' passes run and explore"
done
