#!/usr/bin/env bash
# Lints and type-checks all Python, JavaScript and shell in the repository. Installs its tools first.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly LINT=scripts/lint
readonly BIN=$LINT/.venv/bin
readonly PARTS=src/cli/starters

scripts/install-tools.sh

# The parts of a starter are no programs by themselves, so they are linted as `init` joins them.
rm -rf $LINT/starters
mkdir $LINT/starters
for loop in "$PARTS"/{node,python}/loop.*; do
    for class in or_set text sync; do
        { cat "${loop/loop/head}" && echo && cat "${loop/loop/$class}" && echo && cat "$loop"; } \
            >"$LINT/starters/$class.${loop##*.}"
    done
done

# files PATTERN [PATHSPEC...]
files() {
    git ls-files --cached --others --exclude-standard -- "$@" ":!$PARTS/*/"{head,loop,or_set,text,sync}'.*'
    find $LINT/starters -name "$1"
}

echo "Python: ruff, mypy"
files '*.py' | xargs $BIN/ruff check --quiet --no-cache --config $LINT/ruff.toml
files '*.py' | xargs $BIN/ruff format --quiet --no-cache --diff --config $LINT/ruff.toml
# One file at a time, since scripts in different folders may share a name.
export MYPYPATH=sdk/python
mypy=("$BIN/mypy" --strict --no-error-summary --cache-dir target/lint/mypy)
files '*.py' ':!tests/' ':!sdk/' | xargs -n 1 "${mypy[@]}"
"${mypy[@]}" sdk/python/crdtkit sdk/python/tests/subjects.py

echo "JavaScript: eslint, tsc"
files '*.js' '*.mjs' '*.cjs' |
    xargs $LINT/node_modules/.bin/eslint --max-warnings 0 --config $LINT/eslint.config.js
$LINT/node_modules/.bin/tsc --project $LINT

echo "Shell: shellcheck"
files '*.sh' .ci/run .ci/long | xargs $BIN/shellcheck
