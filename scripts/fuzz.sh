#!/usr/bin/env bash
# Fuzzes each parser for SECONDS (default 180), starting from the sample files.
# usage: scripts/fuzz.sh [SECONDS [TARGET...]]
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-180}
targets=("${@:2}")
((${#targets[@]})) || targets=(state trace report reply garbled known seeds)

export PATH=$PWD/target/tools/bin:$PATH
command -v cargo-fuzz >/dev/null || cargo install --quiet --locked --debug --root target/tools cargo-fuzz@0.13.1

mkdir -p fuzz/corpus/{state,trace,report,reply,garbled,known,seeds}
cp tests/compatibility/samples/0.1.0/states/* fuzz/corpus/state/
find tests/compatibility/samples/*/traces evidence/traces -name '*.json' -exec cp {} fuzz/corpus/trace/ \;
# Only a trace of a built-in subject is run.
trace() {
    echo '{"format":"crdtkit-trace","version":1,"origin":"built-in","subject":"'"$1"'","spec":"'"$2"'",'"$3}" >"fuzz/corpus/trace/$1"
}
add='{"update":{"replica":"r01","does":{"action":"add","element":"e1"}}}'
trace ORSet or-set '"steps":[{"bulk":{"count":9,"by":{"element":1},"steps":['"$add"']}},{"merge":{"replica":"r02","from":"r01"}}]'
trace RelaySet or-set '"cluster":{"topology":"star","replicas":3},"steps":['"$add"',
{"link-up":{"replica":"r01","peer":"r02"}},{"receive":{"position":-1}},{"tick":{"replica":"r02","times":2}},
{"link-down":{"replica":"r01","peer":"r02","unnoticed":true}},{"notice":{"replica":"r01","peer":"r02"}},{"settle":{}}]'
trace GossipSet or-set '"cluster":{"topology":"mesh","replicas":3},"steps":['"$add"',
{"tick":{"replica":"r01"}},{"lose":{"from":"r01","to":"r02"}},{"repeat":{"position":0}},{"drain":{}},{"settle":{}}]'
trace Text text '"steps":[{"update":{"replica":"r01","does":{"action":"insert","index":0,"text":"abc"}}},
{"merge":{"replica":"r02","from":"r01"}},{"update":{"replica":"r02","does":{"action":"delete","index":1,"count":1}}}]'
find tests/compatibility/samples/*/reports -name '*.json' -exec cp {} fuzz/corpus/report/ \;
cp tests/compatibility/samples/0.1.1/known/known.json fuzz/corpus/known/
echo '{"name":"x","spec":"or-map","features":["delta","scalars"],"actions":["add"]}' >fuzz/corpus/reply/hello
echo '{"name":"x","spec":"custom","updates":[{"action":"a","at":[1]}]}' >fuzz/corpus/reply/custom
echo '{"value":{"k":[1.5e3,-0.25,"\u00e9",null,true]},"state":[],"error":null}' >fuzz/corpus/reply/read
echo '{"name":"x","spec":"text","features":["sync","load"],"sync":{"link":"datagram","topologies":["star"],"rounds":3}}' >fuzz/corpus/reply/sync
echo '{"send":[{"to":"r02","message":[null]}]}' >fuzz/corpus/reply/send
echo '{"name":"x","spec":"document","schema":{"fields":{"a":{"entries":"text","keys":"shared"},"b":{"spec":"or-set","actions":["add"]}}}}' >fuzz/corpus/reply/document
echo '{"name":"x","spec":"document","features":["app"],"schema":{"fields":{"a":"pn-counter"}},"updates":[{"action":"a","weight":2,"picks":2}],"invariants":{"i":"settled"},"initial":[{"path":["a"],"action":"increment","amount":1}]}' >fuzz/corpus/reply/app
echo '{"did":"x","declined":false,"effects":[{"path":["a"],"action":"increment","amount":1}],"broken":["i"]}' >fuzz/corpus/reply/effects
# One for each subject: its number, the schedule, the reply and the place, then the text for that place.
for subject in {0..15}; do
    printf '%b\0\5\1\0"a",' "\\x$(printf %02x "$subject")" >"fuzz/corpus/garbled/$subject"
done
echo '{"format":"crdtkit-known","version":1,"failures":[{"subject":"x","check":"oracle","steps":["add"],"may":["merge"],"updates":1,"ending":{"actual":"*a*"},"reason":"r"}]}' >fuzz/corpus/known/entry
echo -n '0..16,7,18446744073709551610..=18446744073709551615' >fuzz/corpus/seeds/list

# The parsers hold no unsafe code, so a sanitizer, which needs a nightly compiler, would add little.
for target in "${targets[@]}"; do
    cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
        -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 -verbosity=0 -print_final_stats=1
done
