#!/usr/bin/env bash
# Holds examples/outbox and the stacks of examples/stacks to their verdicts in the docs, and checks that each repeats.
# Run it after scripts/install-tools.sh. Needs micromamba, to install Node 22 under target/.
# usage: scripts/stacks.sh CRDTKIT [--quick]
# With --quick it runs only the reproductions and the saved traces, and not the default seeds.
set -euo pipefail
crdtkit=$(realpath "${1:?usage: scripts/stacks.sh CRDTKIT [--quick]}")
readonly MODE=${2-}
cd "$(dirname "$0")/.."

readonly NODE_VERSION=22.22.3
readonly TOOL=$PWD/target/tools/node-$NODE_VERSION
[[ -x $TOOL/bin/node ]] || micromamba create --quiet --yes --prefix "$TOOL" --channel conda-forge nodejs=$NODE_VERSION
export PATH=$TOOL/bin:$PATH PYTHONPATH=$PWD/sdk/python

readonly NODE=examples/stacks/node TRACES=examples/stacks/traces
readonly PYTHON=scripts/lint/.venv/bin/python
# Below the examples, where the packages that they import are found.
scratch=$(mktemp -d $NODE/scratch-XXXX)
trap 'wait; rm -rf "$scratch"' EXIT

# expect CODE COMMAND...
expect() {
    local code=0
    "${@:2}" >"$scratch/output" 2>&1 || code=$?
    [[ $code == "$1" ]] && return
    cat "$scratch/output"
    echo "stacks: exit $code, not $1, from: ${*:2}" >&2
    exit 1
}

# failed CHECKS: a broken example would exit 1 too, so one of CHECKS (a|b) must be what failed.
failed() {
    node -p "JSON.parse(fs.readFileSync(0)).failures.map(({ claim }) => claim).join('\n')" <"$scratch/report.json" |
        grep -Eqx "$1" && return
    cat "$scratch/output"
    echo "stacks: that is no failure of $1" >&2
    exit 1
}

# passes ADAPTER TRACE...: the traces are of faults that it does not have.
passes() {
    expect 0 scripts/check-repeats.py "$crdtkit" "$1" replay "${@:2}"
    if [[ $MODE != --quick ]]; then
        expect 0 scripts/check-repeats.py "$crdtkit" "$1" run --seeds 0 --jobs 1 --traces "$scratch"
        expect 0 "$crdtkit" run --adapter "$1" --traces "$scratch"
    fi
    echo "stacks: passes, and repeats: $1"
}

# fails ADAPTER TRACE CHECKS [FIRST]: FIRST is the check that the default seeds fail first, if that is another.
fails() {
    expect 1 scripts/check-repeats.py "$crdtkit" "$1" replay "$TRACES/$2.json" --json "$scratch/report.json"
    failed "$3"
    if [[ $MODE != --quick ]]; then
        expect 1 "$crdtkit" run --fail-fast --adapter "$1" --traces "$scratch" --json "$scratch/report.json"
        failed "${4:-$3}"
    fi
    echo "stacks: fails, and repeats: $1"
}

# They mostly wait, so they run beside the rest.
reproductions=()
for script in "$NODE"/repro/*.js; do
    node "$script" &
    reproductions+=($!)
done

text=("$TRACES"/{automerge-repo-stale-client,hocuspocus-loses-debounce}.json)
passes "node $NODE/y-websocket.js" "${text[@]}"
passes "node $NODE/hocuspocus.js" "${text[@]}"
fails "node $NODE/hocuspocus.js --never-stores" hocuspocus-never-stores members
fails "node $NODE/hocuspocus.js --loses-debounce" hocuspocus-loses-debounce members
passes "node $NODE/automerge-repo.js" "${text[@]}"
fails "node $NODE/automerge-repo.js --announces-nothing" automerge-repo-stale-client storm
fails "node $NODE/tinybase.js" tinybase-dropped-save oracle
passes "node $NODE/rxdb.js --mended" $TRACES/rxdb-{lost-answer,crash-in-pull}.json
fails "node $NODE/rxdb.js" rxdb-lost-answer oracle
expect 1 "$crdtkit" replay --adapter "node $NODE/rxdb.js" $TRACES/rxdb-crash-in-pull.json
passes "node $NODE/sharedb.js" "${text[@]}"
passes "node $NODE/pouchdb.js" $TRACES/rxdb-lost-answer.json
passes "$PYTHON examples/stacks/python/pycrdt_websocket.py" "${text[@]}"

# Servers that decide.
outbox="$PYTHON examples/outbox/gate.py"
passes "$outbox" $TRACES/outbox-cursor-first.json
fails "$outbox --cursor-first" outbox-cursor-first view
passes "node $NODE/replicache.js" $TRACES/{outbox-cursor-first,sharedb-composes}.json
passes "node $NODE/sharedb-wallet.js" $TRACES/{outbox-cursor-first,sharedb-composes}.json
fails "node $NODE/sharedb-wallet.js --composes" sharedb-composes no-cause

# The starter, and the fault that docs/tasks/stack.md has a newcomer plant in it.
"$crdtkit" init node --stack >"$scratch/stack.mjs"
sed 's/await host.store.batch/host.store.batch/' "$scratch/stack.mjs" >"$scratch/hasty.mjs"
passes "node $scratch/stack.mjs" $TRACES/starter-answers-early.json
fails "node $scratch/hasty.mjs" starter-answers-early oracle

# The Yjs class of docs/tasks/data-type.md takes its ids from the seed, also when it restarts.
sed -n '/^import { check } from "crdtkit"/,/^}/{s/{ check }/{ serve }/;p}' docs/tasks/data-type.md >"$scratch/map.js"
echo 'await serve(MyMap);' >>"$scratch/map.js"
expect 0 scripts/check-repeats.py "$crdtkit" "node $scratch/map.js" diff --seeds 1 --ops 10 --jobs 1 --traces "$scratch"

for reproduction in "${reproductions[@]}"; do
    wait "$reproduction"
done
echo "stacks: all verdicts hold"
