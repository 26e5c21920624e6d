#!/usr/bin/env bash
# Runs crdtkit on published CRDT libraries and on the starter adapters, and writes
# evidence/libraries.txt and evidence/traces/. With --check it compares with them instead.
# Needs cargo, node, npm and python3.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C

case "$*" in
"" | --check) readonly MODE=$* ;;
*) echo "usage: scripts/libraries.sh [--check]" >&2 && exit 2 ;;
esac

readonly CRDTKIT=$PWD/target/release/crdtkit
readonly NODE=examples/libraries/node
readonly PYTHON=examples/libraries/python
readonly RUST=examples/libraries/rust
readonly PYCRDT_OLD=0.12.50 PYCRDT_NEW=0.14.13
readonly OUT=target/libraries

# Outside the repository, so that the starters meet none of its settings.
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
passed=0

die() {
    echo "libraries: $*" >&2
    exit 1
}

install() {
    cargo build --quiet --release --locked --target-dir target
    cargo build --quiet --release --locked --manifest-path $RUST/Cargo.toml --target-dir $RUST/target
    npm ci --silent --prefix $NODE
    for version in $PYCRDT_OLD $PYCRDT_NEW; do
        python3 -m venv "$PYTHON/.venv/$version"
        "$PYTHON/.venv/$version/bin/pip" install --quiet --disable-pip-version-check \
            -r "$PYTHON/requirements-$version.txt"
    done
}

# Each finding against its library alone, with no harness and no adapter.
reproduce() {
    for script in "$NODE"/repro/*.js; do
        node "$script"
    done
    $PYTHON/.venv/$PYCRDT_OLD/bin/python $PYTHON/repro/lost_delete.py
    $PYTHON/.venv/$PYCRDT_NEW/bin/python $PYTHON/repro/pending_not_saved.py
    cargo test --quiet --release --locked --manifest-path $RUST/Cargo.toml --target-dir $RUST/target \
        --test repro
}

npm_package() {
    echo "$1 $(node -p "require('./$NODE/node_modules/$1/package.json').version")"
}

crate() {
    echo "$1 $(cargo pkgid --manifest-path $RUST/Cargo.toml "$1" | sed 's/.*@//')"
}

# expect CODE ARGS...: runs crdtkit, which must exit with CODE.
expect() {
    local wanted=$1 code=0
    shift
    "$CRDTKIT" "$@" >"$SCRATCH/output" || code=$?
    if [[ $code != "$wanted" ]]; then
        cat "$SCRATCH/output" >&2
        die "exit $code, not $wanted, from: crdtkit $*"
    fi
}

# record PACKAGE SUBJECT VERDICT BLOCKS: files the last output under these names. Of its matrix
# only the rows of BLOCKS are kept. An adapter's stderr is left out, as it names absolute paths.
record() {
    printf '%-28s %-32s %s\n' "$1" "$2" "$3" | tee -a "$SCRATCH/summary"
    {
        printf '\n== %s: %s\n' "$1" "$2"
        awk -v blocks="$4" '
            /^FAILURES/ { in_stories = 1; next }
            in_stories { if ($1 != "rerun:" && $1 != "stderr:") print; next }
            /^\[/ { block = substr($0, 2, 1); next }
            block != "" && index(blocks, block) { sub(/^ +/, ""); print "[" block "] " $0 }
        ' "$SCRATCH/output" | sed "s|$OUT/|evidence/|"
    } >>"$SCRATCH/details"
    passed=$((passed + 1))
}

# sound PACKAGE SUBJECT ADAPTER
sound() {
    expect 0 run --adapter "$3" --traces "$SCRATCH/traces"
    record "$1" "$2" "no fault found" ABCD
}

# faulty PACKAGE SUBJECT ADAPTER FOLDER CHECK MOST_STEPS
# A broken adapter would exit 1 too, so CHECK must fail, and in a short story. Shrinking may stop
# short of the shortest, so MOST_STEPS is three more than the story in docs/libraries.md takes.
faulty() {
    local traces=$OUT/traces/$4 trace steps
    expect 1 run --adapter "$3" --traces "$traces"
    trace=$(compgen -G "$traces/*-$5-*.json") || die "$1, $2: the $5 check did not fail"
    steps=$(node -p "require('./$trace').steps.length")
    ((steps <= $6)) || die "$trace has $steps steps, more than $6"
    record "$1" "$2" "FAULT in $steps steps ($5)" ACD
    for trace in "$traces"/*.json; do
        expect 1 replay "$trace" --adapter "$3"
    done
}

# starter LANGUAGE ADAPTER
starter() {
    sound "crdtkit init" "$1" "$2"
    expect 0 explore --adapter "$2" --traces "$SCRATCH/traces"
    record "crdtkit init" "$1, exhaustively" "no fault found" X
}

check_node() {
    local yjs loro automerge delta
    yjs=$(npm_package yjs) automerge=$(npm_package @automerge/automerge)
    loro=$(npm_package loro-crdt) delta=$(npm_package delta-crdts)
    sound "$yjs" "Map" "node $NODE/yjs.js map"
    sound "$yjs" "Text" "node $NODE/yjs.js text"
    # A looser bound: this panic depends on a long history, which shrinks poorly.
    faulty "$loro" "Map" "node $NODE/loro.js" loro crash 24
    sound "$loro" "Map, without snapshots" "node $NODE/loro.js --no-snapshots"
    expect 0 replay $OUT/traces/loro --adapter "node $NODE/loro.js --no-snapshots"
    faulty "$automerge" "root map" "node $NODE/automerge.js" automerge oracle 9
    sound "$automerge" "root map, through a fresh view" "node $NODE/automerge.js --fresh-view"
    expect 0 replay $OUT/traces/automerge --adapter "node $NODE/automerge.js --fresh-view"
    faulty "$delta" "aworset, deltas" "node $NODE/delta-crdts.js aworset-deltas" delta-crdts oracle 7
    sound "$delta" "aworset, whole states" "node $NODE/delta-crdts.js aworset"
    sound "$delta" "pncounter, whole states" "node $NODE/delta-crdts.js pncounter"
}

check_python() {
    local old="$PYTHON/.venv/$PYCRDT_OLD/bin/python $PYTHON/pycrdt_adapter.py"
    local new="$PYTHON/.venv/$PYCRDT_NEW/bin/python $PYTHON/pycrdt_adapter.py"
    faulty "pycrdt $PYCRDT_OLD" "nested Maps" "$old nested" pycrdt agreement 12
    sound "pycrdt $PYCRDT_NEW" "nested Maps" "$new nested"
    expect 0 replay $OUT/traces/pycrdt --adapter "$new nested"
    sound "pycrdt $PYCRDT_NEW" "Map" "$new map"
    expect 0 diff --adapter "$new map" --against "node $NODE/yjs.js map" --traces "$SCRATCH/traces"
    record "pycrdt $PYCRDT_NEW" "Map, against Yjs" "no difference found" C
}

check_rust() {
    local bin=$RUST/target/release crdts
    crdts=$(crate crdts)
    sound "$crdts" "Orswot" "$bin/crdts orswot"
    sound "$crdts" "PNCounter" "$bin/crdts pncounter"
    sound "$crdts" "MVReg" "$bin/crdts mvreg"
    faulty "$crdts" "Map of Orswot" "$bin/crdts map-orswot" crdts-map-orswot oracle 8
    faulty "$crdts" "Map of MVReg" "$bin/crdts map-mvreg" crdts-map-mvreg associativity 9
    faulty "$(crate convergent)" "ORSet" "$bin/convergent" convergent oracle 7
}

# As a newcomer would run them, following the comment at the top of each.
check_starters() {
    cargo new --quiet --vcs none "$SCRATCH/starter"
    pushd "$SCRATCH/starter" >/dev/null
    "$CRDTKIT" init python >adapter.py
    starter python "python3 adapter.py"
    "$CRDTKIT" init node >adapter.js
    starter node "node adapter.js"
    cp adapter.js adapter.mjs
    node adapter.mjs <<<'{"op":"hello","protocol":1}' | grep -q '"spec"'
    "$CRDTKIT" init rust >src/main.rs
    cargo add --quiet serde_json
    starter rust "cargo run --quiet --release"
    popd >/dev/null
}

write_report() {
    cat - "$SCRATCH/summary" "$SCRATCH/details" >$OUT/libraries.txt <<'TEXT'
crdtkit on published libraries, at its default seeds and sizes
Written by scripts/libraries.sh; docs/libraries.md explains the findings.
Rows: [A] convergence, [B] sabotage from outside is caught, [C] every read is right, [D] laws,
[X] exhaustive search at its default bounds.

TEXT
}

install
reproduce
rm -rf $OUT
mkdir -p $OUT
check_node
check_python
check_rust
check_starters
write_report

if [[ $MODE == --check ]]; then
    if ! diff -u evidence/libraries.txt $OUT/libraries.txt || ! diff -ru evidence/traces $OUT/traces; then
        die "the committed evidence is stale; run scripts/libraries.sh"
    fi
else
    mkdir -p evidence
    rm -rf evidence/traces
    cp -R $OUT/libraries.txt $OUT/traces evidence/
fi
echo "libraries: $passed passed, 0 failed"
