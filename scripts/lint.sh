#!/usr/bin/env bash
# Runs rustfmt and clippy on the workspace, and on each crate beside it. scripts/check-starters.sh does
# so for the starters, and scripts/lint-adapters.sh has the other languages.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo fmt --all --check
cargo clippy --quiet --locked --workspace --all-targets --all-features -- -D warnings

# Nothing is linked, so libfuzzer-sys need not compile its C++.
export CUSTOM_LIBFUZZER_PATH=unused/libfuzzer.a
for crate in bench/core bench/checker fuzz examples/libraries/rust; do
    cargo fmt --manifest-path $crate/Cargo.toml --check
    cargo clippy --quiet --locked --manifest-path $crate/Cargo.toml --target-dir target --all-targets -- -D warnings
done

# This example has no lock file, so a copy of it borrows the workspace's, as in scripts/own-mutants.sh.
mkdir -p target/lint
cp -R examples/own-mutants/rust target/lint
cp Cargo.lock target/lint/rust
cargo fmt --manifest-path target/lint/rust/Cargo.toml --check
cargo clippy --quiet --manifest-path target/lint/rust/Cargo.toml --target-dir target --all-targets -- -D warnings
echo "lint: rustfmt and clippy pass"
