#!/usr/bin/env bash
# Checks the crate as a user's dependency: with no default features, and with its documentation.
set -euo pipefail
cd "$(dirname "$0")/.."

library=(--locked --package crdtkit --no-default-features)

crates=$(cargo tree "${library[@]}" --edges normal --prefix none)
if grep -E '^(clap|anyhow|owo-colors|indicatif|anstream|quick-junit) ' <<<"$crates"; then
    echo "library: it depends on these crates of the command line" >&2
    exit 1
fi
cargo clippy --quiet "${library[@]}" -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --quiet "${library[@]}" --no-deps

# A user's crate may switch these on for every crate in its build.
cargo test --quiet "${library[@]}" --test core --test library --target-dir target/copies \
    --features serde_json/arbitrary_precision,serde_json/preserve_order --config scripts/unoptimized.toml
