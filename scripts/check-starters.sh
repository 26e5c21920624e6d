#!/usr/bin/env bash
# Gates the nine starters that need no SDK as a newcomer would, following the comment at their top.
# It also holds those in Rust to rustfmt and clippy.
set -euo pipefail
crdtkit=$(realpath "${1:?usage: scripts/check-starters.sh CRDTKIT [COMMAND [FLAG...]]}")
shift
(($#)) || set -- run
cd "$(dirname "$0")/.."

export CARGO_TARGET_DIR=$PWD/target/starters
# Outside the repository, so that the starters meet none of its settings.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cargo init --quiet --vcs none --name starter
cargo add --quiet serde_json serde --features serde/derive

passes() {
    "$crdtkit" "$@" >output && return
    cat output
    echo "starters: 'crdtkit $*' is not green" >&2
    exit 1
}

for flags in "--spec or-set" "--spec text" --sync; do
    read -ra words <<<"$flags"
    "$crdtkit" init python "${words[@]}" >adapter.py
    "$crdtkit" init node "${words[@]}" | tee adapter.mjs >adapter.js
    "$crdtkit" init rust "${words[@]}" >src/main.rs
    cargo fmt --check
    cargo clippy --quiet -- -D warnings
    cargo build --quiet --release
    node adapter.mjs <<<'{"op":"hello","protocol":1}' | grep -q '"spec"'

    for adapter in "python3 adapter.py" "node adapter.js" "cargo run --quiet --release"; do
        passes "$@" --adapter "$adapter"
        [[ $flags != *or-set ]] || passes explore --replicas 2 --updates 3 --merges 2 --adapter "$adapter"
        echo "starters: '$adapter' passes, from init $flags"
    done
done
