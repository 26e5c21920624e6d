#!/usr/bin/env bash
# Lints the Rust crates and the workflows. scripts/lint-adapters.sh has the other languages.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo clippy --locked --all-targets --all-features -- -D warnings
cargo clippy --locked --all-targets --no-default-features -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps
scripts/check-targets.sh

crates=$(cargo tree --locked --no-default-features --edges normal --prefix none)
if grep -E '^(clap|anyhow|owo-colors|indicatif|anstream|quick-junit) ' <<<"$crates"; then
    echo "lint: the library depends on these crates of the command line" >&2
    exit 1
fi

for crate in bench/core bench/checker fuzz; do
    cargo fmt --manifest-path $crate/Cargo.toml --check
    cargo clippy --quiet --locked --manifest-path $crate/Cargo.toml --target-dir target -- -D warnings
done

scripts/check-workflows.sh
