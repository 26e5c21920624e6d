#!/usr/bin/env bash
# Lints what `cargo clippy` on the main crate does not see: all Python, JavaScript and shell in the
# repository, the Rust adapters and the Rust starter. Installs its pinned linters first.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly LINT=scripts/lint
readonly BIN=$LINT/.venv/bin
readonly RUST=examples/libraries/rust/Cargo.toml

# The released starters are frozen, so no later rule can apply to them.
files() {
    git ls-files --cached --others --exclude-standard -- "$@" ':!tests/release/samples/'
}

# The type checkers need the libraries that the adapters import.
python3 -m venv $LINT/.venv
$BIN/pip install --quiet --disable-pip-version-check \
    -r $LINT/requirements.txt -r examples/libraries/python/requirements-0.14.13.txt \
    -r bench/faults/requirements.txt -r sdk/python/tests/requirements.txt
npm ci --silent --prefix $LINT
npm ci --silent --prefix examples/libraries/node
npm ci --silent --prefix examples/board
npm ci --silent --prefix bench/faults
npm ci --silent --prefix sdk/node/test

echo "Python: ruff, mypy"
files '*.py' | xargs $BIN/ruff check --quiet --no-cache --config $LINT/ruff.toml
files '*.py' | xargs $BIN/ruff format --quiet --no-cache --diff --config $LINT/ruff.toml
# One file at a time, since scripts in different folders may share a name.
export MYPYPATH=sdk/python
mypy=("$BIN/mypy" --strict --no-error-summary --cache-dir target/lint/mypy)
files '*.py' ':!tests/' ':!sdk/' | xargs -n 1 "${mypy[@]}"
"${mypy[@]}" sdk/python

echo "JavaScript: eslint, tsc"
files '*.js' '*.mjs' '*.cjs' |
    xargs $LINT/node_modules/.bin/eslint --max-warnings 0 --config $LINT/eslint.config.js
$LINT/node_modules/.bin/tsc --project $LINT

echo "Shell: shellcheck"
files '*.sh' .ci/run .ci/long | xargs $BIN/shellcheck

# The starter is an example target of this package.
echo "Rust: rustfmt, clippy"
cargo fmt --manifest-path $RUST --check
cargo clippy --quiet --locked --manifest-path $RUST --target-dir target --all-targets -- -D warnings
