#!/usr/bin/env bash
# Runs actionlint on the workflows, and on each YAML block of the README and the docs, which must be
# a whole workflow.
# Needs micromamba, to install actionlint under target/.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly TOOL_VERSION=1.7.12
readonly TOOL=$PWD/target/tools/actionlint-$TOOL_VERSION

if [[ ! -x $TOOL/bin/actionlint ]]; then
    command -v micromamba >/dev/null || { echo "$0 needs micromamba on the PATH, to install actionlint" >&2 && exit 2; }
    micromamba create --quiet --yes --prefix "$TOOL" --channel conda-forge actionlint=$TOOL_VERSION
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Each file is named for the page and the line at which its block starts.
git ls-files -z README.md 'docs/*.md' | xargs -0 awk -v scratch="$scratch" '
    /^```ya?ml/ { page = FILENAME; gsub("/", "-", page); out = scratch "/" page "-" FNR ".yml"; next }
    /^```/ { out = "" }
    out { print > out }
'
cp .github/workflows/*.yml "$scratch"
cd "$scratch"
"$TOOL/bin/actionlint" ./*.yml
echo "workflows: actionlint passes" ./*.yml
