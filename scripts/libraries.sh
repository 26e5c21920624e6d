#!/usr/bin/env bash
# Runs crdtkit on published CRDT libraries and on the starter adapters, and writes
# evidence/libraries.txt and evidence/traces/. With --check it compares with them instead.
# With --soak it gives each subject that passes many new seeds, and writes no evidence.
# Needs cargo, node, npm and python3. Set CRDTKIT to test that binary, and to build none.
set -euo pipefail
CRDTKIT=${CRDTKIT:+$(realpath -e "$CRDTKIT")}
cd "$(dirname "$0")/.."
export LC_ALL=C

case "$*" in
"" | --check | --soak) readonly MODE=$* ;;
*) echo "usage: scripts/libraries.sh [--check | --soak]" >&2 && exit 2 ;;
esac

readonly NODE=examples/libraries/node
readonly PYTHON=examples/libraries/python
readonly RUST=examples/libraries/rust
readonly BIN=$RUST/target/release
readonly PYCRDT_OLD=0.12.50 PYCRDT_NEW=0.14.13
readonly OUT=target/libraries
readonly SOAK_FACTOR=12 DEFAULT_SEEDS=16

# Outside the repository, so that the starters meet none of its settings.
SCRATCH=$(mktemp -d)
trap 'wait; rm -rf "$SCRATCH"' EXIT
started=0 running=0 installed=

die() {
    echo "libraries: $*" >&2
    exit 1
}

# job COMMAND...: runs it beside at most one other, in the background. Each has a folder WORK,
# whose number gives its place in the report.
job() {
    if [[ $MODE == --soak && $installed ]]; then
        [[ $1 == sound ]] || return 0
        set -- soak "${@:3}"
    fi
    finish_all_but 1
    printf -v WORK '%s/jobs/%03d' "$SCRATCH" $((++started))
    mkdir -p "$WORK"
    "$@" &
    running=$((running + 1))
}

finish_all_but() {
    for (( ; running > $1; running--)); do
        wait -n
    done
}

install_scripted() {
    # npm writes the first file when it installs, so what is there already is kept.
    [[ $NODE/node_modules/.package-lock.json -nt $NODE/package-lock.json ]] || npm ci --silent --prefix $NODE
    for version in $PYCRDT_OLD $PYCRDT_NEW; do
        python3 -m venv "$PYTHON/.venv/$version"
        "$PYTHON/.venv/$version/bin/pip" install --quiet --disable-pip-version-check \
            -r "$PYTHON/requirements-$version.txt"
    done
}

install() {
    if [[ -z $CRDTKIT ]]; then
        cargo build --quiet --release --locked --target-dir target
        CRDTKIT=$PWD/target/release/crdtkit
    fi
    job cargo build --quiet --release --locked --manifest-path $RUST/Cargo.toml --target-dir $RUST/target
    job install_scripted
    finish_all_but 0
    installed=yes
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
    "$CRDTKIT" "$@" >"$WORK/output" || code=$?
    if [[ $code != "$wanted" ]]; then
        cat "$WORK/output" >&2
        die "exit $code, not $wanted, from: crdtkit $*"
    fi
}

# gate CODE COMMAND SEEDS ADAPTER TRACES [ARGS...]: with one adapter process, as two jobs run at once.
gate() {
    expect "$1" "$2" --seeds "0..$3" --jobs 1 --adapter "$4" --traces "$5" "${@:6}"
}

# record PACKAGE SUBJECT EFFORT VERDICT BLOCKS: files the last output under these names. Of its matrix
# only the rows of BLOCKS are kept. An adapter's stderr is left out, as it names absolute paths.
record() {
    printf '%-35s %-31s %-15s %s\n' "$1" "$2" "$3" "$4" >>"$WORK/summary"
    {
        printf '\n== %s: %s\n' "$1" "$2"
        awk -v blocks="$5" '
            /^FAILURES/ { in_stories = 1; next }
            in_stories { if ($1 != "rerun:" && $1 != "stderr:") print; next }
            /^\[/ { block = substr($0, 2, 1); next }
            block != "" && index(blocks, block) { sub(/^ +/, ""); print "[" block "] " $0 }
        ' "$WORK/output" | sed "s|$OUT/|evidence/|"
    } >>"$WORK/details"
}

# sound COMMAND SEEDS PACKAGE SUBJECT ADAPTER, where COMMAND is run or diff.
sound() {
    gate 0 "$1" "$2" "$5" "$WORK/traces"
    record "$3" "$4" "$1, $2 seeds" "no fault found" ABCD
}

# soak SEEDS PACKAGE SUBJECT ADAPTER: goes on after a failure, so that one run shows them all.
soak() {
    local seeds=$DEFAULT_SEEDS..$((DEFAULT_SEEDS + $1 * SOAK_FACTOR)) kept=$OUT/soak/${WORK##*/}
    local verdict="no fault found"
    mkdir -p "$kept"
    "$CRDTKIT" diff --seeds "$seeds" --jobs 1 --adapter "$4" --traces "$kept" >"$kept/output" ||
        verdict="FAILS: see $kept"
    printf '%-35s %-31s %-15s %s\n' "$2" "$3" "seeds $seeds" "$verdict" | tee "$WORK/summary"
}

# lacks SEEDS PACKAGE SUBJECT ADAPTER FOLDER FEATURE...: each FEATURE must fail once it is declared,
# in a trace that passes while it is not.
lacks() {
    local traces=$OUT/traces/$5 features=("${@:6}") feature
    gate 1 diff "$1" "$4 ${features[*]}" "$traces"
    for feature in "${features[@]}"; do
        compgen -G "$traces/*-$feature-*.json" >/dev/null || die "$2, $3: $feature did not fail"
    done
    record "$2" "$3" "diff, $1 seeds" "does not keep: ${features[*]}" C
    expect 0 replay "$traces" --adapter "$4"
}

# faulty COMMAND SEEDS PACKAGE SUBJECT ADAPTER FOLDER CHECK MOST_STEPS [MENDED]
# A broken adapter would exit 1 too, so CHECK must fail, and in a short story. Shrinking may stop
# short of the shortest, so MOST_STEPS leaves room. The traces must pass on the adapter MENDED.
faulty() {
    local traces=$OUT/traces/$6 trace steps
    gate 1 "$1" "$2" "$5" "$traces"
    trace=$(compgen -G "$traces/*-$7-*.json") || die "$3, $4: the $7 check did not fail"
    steps=$(node -p "require('./$trace').steps.length")
    ((steps <= $8)) || die "$trace has $steps steps, more than $8"
    record "$3" "$4" "$1, $2 seeds" "FAILS in $steps steps ($7)" ACD
    for trace in "$traces"/*.json; do
        expect 1 replay "$trace" --adapter "$5"
    done
    [[ -z ${9-} ]] || expect 0 replay "$traces" --adapter "$9"
}

# known PACKAGE SUBJECT ADAPTER TRACE CHECK [MENDED]: for a fault too rare or too slow to find anew.
known() {
    local trace=examples/libraries/traces/$4.json
    expect 1 replay "$trace" --adapter "$3"
    grep -q "^\[R\] $5:" "$WORK/output" || die "$1, $2: the $5 check did not fail"
    record "$1" "$2" replay "FAILS ($5)" R
    [[ -z ${6-} ]] || expect 0 replay "$trace" --adapter "$6"
}

check_yjs() {
    local name adapter="node $NODE/yjs.js" runs="forward-runs backward-runs"
    local rich="$adapter rich-text causal-delta --no-cleanup"
    name=$(npm_package yjs)
    job known "$name" "map, deltas in any order" "$adapter map" yjs-early-updates oracle
    job sound run 8 "$name" map "$adapter map causal-delta"
    job faulty diff 1 "yjs 13.5.32" "map, large numbers" "$adapter map large-numbers --old" \
        yjs-large-numbers oracle 3 "$adapter map large-numbers"
    job sound diff 4 "$name" list "$adapter list causal-delta $runs"
    job sound run 8 "$name" text "$adapter text causal-delta astral $runs"
    job faulty diff 8 "$name" rich-text "$adapter rich-text causal-delta" yjs-cleanup agreement 20 "$rich"
    job sound diff 4 "$name" "rich-text, no cleanup" "$rich astral $runs local-marks"
    job lacks 4 "$name" "rich-text, no cleanup" "$rich" yjs-differences shared-runs lasting-marks
    job faulty diff 4 "$name" "rich-text, loaded first" "$rich local-marks --load-first" \
        yjs-load-first local-marks 12 "$rich local-marks"
}

check_loro() {
    local name adapter="node $NODE/loro.js" runs="forward-runs backward-runs shared-runs"
    local updates="$adapter --no-snapshots"
    name=$(npm_package loro-crdt)
    # Each panic costs a new process, so shrinking one takes most of a minute.
    job known "$name" map "$adapter map" loro-restart-panic crash "$updates map"
    job known "$name" rich-text "$adapter rich-text" loro-merge-panic crash "$updates rich-text"
    job sound run 4 "$name" "map, no snapshots" "$updates map"
    job faulty diff 1 "$name" "counter, fractions" "$updates counter fractional-amounts" loro-fractions agreement 9
    job sound diff 2 "$name" "list, no snapshots" "$updates list $runs"
    job sound diff 2 "$name" "text, no snapshots" "$updates text astral $runs"
    job sound diff 2 "$name" "movable-list, no snapshots" "$updates movable-list"
    job sound diff 2 "$name" "rich-text, no snapshots" "$updates rich-text astral $runs local-marks lasting-marks"
    job sound diff 2 "$name" "tree, no snapshots" "$updates tree"
}

check_automerge() {
    local name adapter="node $NODE/automerge.js"
    name=$(npm_package @automerge/automerge)
    job faulty diff 4 "$name" map "$adapter map" automerge oracle 9 "$adapter map --fresh-view"
    job sound run 2 "$name" "map, through a fresh view" "$adapter map --fresh-view"
    job sound diff 2 "$name" list "$adapter list forward-runs"
    job sound diff 2 "$name" text "$adapter text astral forward-runs"
    job sound diff 2 "$name" rich-text "$adapter rich-text astral forward-runs local-marks lasting-marks"
    job lacks 2 "$name" text "$adapter text" automerge-differences backward-runs shared-runs
}

check_sync_protocols() {
    local name yjs="node $NODE/yjs.js --sync" loro="node $NODE/loro.js --sync --no-snapshots"
    local automerge="node $NODE/automerge.js --sync"
    name=$(npm_package y-protocols)
    job sound run 2 "$name" "text behind a relay" "$yjs text astral"
    job sound diff 4 "$name" "map behind a relay" "$yjs map"
    job known "$name" "map, with whole-updates" "$yjs map whole-updates" yjs-key-vanishes oracle "$yjs map"
    name=$(npm_package loro-crdt)
    job sound diff 2 "$name" "map, version exchange" "$loro map whole-updates"
    job sound diff 2 "$name" "text, version exchange" "$loro text astral"
    name=$(npm_package @automerge/automerge)
    job sound diff 1 "$name" "map, sync protocol" "$automerge map whole-updates --fresh-view"
    job sound diff 1 "$name" "text, sync protocol" "$automerge text astral"
}

check_yrs() {
    local name runs="forward-runs backward-runs"
    local rich="$BIN/yrs rich-text causal-delta"
    name=$(crate yrs)
    job known "$name" "list, deltas in any order" "$BIN/yrs list" yrs-early-updates members
    job sound diff 4 "$name" list "$BIN/yrs list causal-delta $runs"
    job sound run 4 "$name" text "$BIN/yrs text causal-delta astral $runs"
    job faulty diff 4 "$name" rich-text "$rich" yrs-cleanup agreement 20 "$rich --no-cleanup"
    job sound diff 4 "$name" "rich-text, no cleanup" "$rich --no-cleanup astral $runs local-marks"
    job lacks 4 "$name" "rich-text, no cleanup" "$rich --no-cleanup" yrs-differences shared-runs lasting-marks
}

check_diamond_types() {
    job sound run 8 "$(crate diamond-types)" text "$BIN/diamond-types astral forward-runs backward-runs shared-runs"
}

check_fractional_indexes() {
    local name adapter="node $NODE/fractional.js list"
    name=$(npm_package jittered-fractional-indexing)
    job sound run 4 "$name" list "$adapter"
    job lacks 2 "$name" list "$adapter" fractional-differences forward-runs backward-runs shared-runs
    job faulty diff 2 "$name" "list, no jitter" "$adapter --no-jitter" fractional-no-jitter crash 10 "$adapter"
}

check_delta_crdts() {
    local name adapter="node $NODE/delta-crdts.js"
    name=$(npm_package delta-crdts)
    job faulty diff 2 "$name" "aworset, deltas" "$adapter aworset-deltas" delta-crdts oracle 7
    job faulty diff 1 "$name" "aworset, its own codec" "$adapter aworset --own-codec" \
        delta-crdts-growth growth 4 "$adapter aworset"
    job sound run 4 "$name" "aworset, whole states" "$adapter aworset"
    job sound run 4 "$name" "pncounter, whole states" "$adapter pncounter"
}

# same_as_yjs PACKAGE ADAPTER
same_as_yjs() {
    gate 0 diff 4 "$2" "$WORK/traces" --against "node $NODE/yjs.js map"
    record "$1" "Map, against Yjs" "diff, 4 seeds" "no difference found" C
}

check_pycrdt() {
    local old="$PYTHON/.venv/$PYCRDT_OLD/bin/python $PYTHON/pycrdt_adapter.py"
    local new="$PYTHON/.venv/$PYCRDT_NEW/bin/python $PYTHON/pycrdt_adapter.py"
    job faulty run 16 "pycrdt $PYCRDT_OLD" "nested Maps" "$old nested" pycrdt agreement 12 "$new nested"
    job sound run 16 "pycrdt $PYCRDT_NEW" "nested Maps" "$new nested"
    job sound run 8 "pycrdt $PYCRDT_NEW" Map "$new map"
    job same_as_yjs "pycrdt $PYCRDT_NEW" "$new map"
}

check_crdts() {
    local name
    name=$(crate crdts)
    job sound run 8 "$name" Orswot "$BIN/crdts orswot"
    job sound run 8 "$name" PNCounter "$BIN/crdts pncounter"
    job sound run 8 "$name" MVReg "$BIN/crdts mvreg"
    job faulty diff 2 "$name" "Map of Orswot" "$BIN/crdts map-orswot" crdts-map-orswot oracle 8
    job faulty run 16 "$name" "Map of MVReg" "$BIN/crdts map-mvreg" crdts-map-mvreg associativity 9
}

check_convergent() {
    job faulty diff 2 "$(crate convergent)" ORSet "$BIN/convergent" convergent oracle 7
}

# starters LANGUAGE FILE ADAPTER: as a newcomer would run them, following the comment at the top.
starters() {
    cargo new --quiet --vcs none "$WORK/starter"
    cd "$WORK/starter"
    [[ $1 != rust ]] || cargo add --quiet serde_json
    "$CRDTKIT" init "$1" >"$2"
    sound run 16 "crdtkit init" "$1" "$3"
    expect 0 explore --jobs 1 --adapter "$3"
    record "crdtkit init" "$1" explore "no fault found" X
    [[ $1 != node ]] || runs_as_module "$2"
    "$CRDTKIT" init "$1" --spec text >"$2"
    sound run 16 "crdtkit init" "$1, text" "$3"
    [[ $1 != node ]] || runs_as_module "$2"
    [[ $1 != rust ]] || cargo add --quiet serde_json serde --features serde/derive
    "$CRDTKIT" init "$1" --sync >"$2"
    sound run 2 "crdtkit init" "$1, sync" "$3"
    [[ $1 != node ]] || runs_as_module "$2"
}

runs_as_module() {
    cp "$1" adapter.mjs
    node adapter.mjs <<<'{"op":"hello","protocol":1}' | grep -q '"spec"'
}

check_starters() {
    job starters rust src/main.rs "cargo run --quiet --release"
    job starters python adapter.py "python3 adapter.py"
    job starters node adapter.js "node adapter.js"
}

write_report() {
    cat "$SCRATCH"/jobs/*/summary | tee "$SCRATCH/summary"
    cat - "$SCRATCH/summary" "$SCRATCH"/jobs/*/details >$OUT/libraries.txt <<'TEXT'
crdtkit on published libraries, at its default sizes
Written by scripts/libraries.sh; docs/libraries.md explains the findings.
To save time, many subjects get fewer than the default 16 seeds, or `diff`, which is block [C] alone.
Rows: [A] convergence, [B] sabotage from outside is caught, [C] every read is right, [D] laws,
[R] a saved trace, [X] exhaustive search at its default bounds.

TEXT
}

install
rm -rf $OUT
mkdir -p $OUT
job reproduce
check_yjs
check_loro
check_automerge
check_sync_protocols
check_yrs
check_diamond_types
check_fractional_indexes
check_delta_crdts
check_pycrdt
check_crdts
check_convergent
check_starters
finish_all_but 0
if [[ $MODE == --soak ]]; then
    ! grep -q FAILS "$SCRATCH"/jobs/*/summary || die "a subject failed on the new seeds"
    exit
fi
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
echo "libraries: $(wc -l <"$SCRATCH/summary") passed, 0 failed"
