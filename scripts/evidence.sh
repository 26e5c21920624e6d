#!/usr/bin/env bash
# Regenerates the gate's committed evidence. With --check, fails if any of it is stale.
set -euo pipefail
cd "$(dirname "$0")/.."

case "$*" in
"") flag=--out ;;
--check) flag=--check ;;
*) echo "usage: scripts/evidence.sh [--check]" >&2 && exit 2 ;;
esac

crdtkit() {
    cargo run --quiet --release --locked -- "$@"
}

crdtkit run --seeds 0..16 "$flag" evidence/evidence.txt
crdtkit explore "$flag" evidence/explore.txt
crdtkit advance "$flag" evidence/advance.txt
