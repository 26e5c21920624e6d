#!/usr/bin/env bash
# Fuzzes each parser for SECONDS (default 180), starting from the sample files.
# usage: scripts/fuzz.sh [SECONDS [TARGET...]]
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-180}
targets=("${@:2}")
((${#targets[@]})) || targets=(state trace report reply seeds)

export PATH=$PWD/target/tools/bin:$PATH
command -v cargo-fuzz >/dev/null || cargo install --quiet --locked --debug --root target/tools cargo-fuzz@0.13.1

mkdir -p fuzz/corpus/{state,trace,report,reply,seeds}
cp tests/samples/states/* fuzz/corpus/state/
cp tests/samples/traces/* fuzz/corpus/trace/
cp tests/samples/reports/* fuzz/corpus/report/
echo '{"name":"x","spec":"or-map","features":["delta","scalars"],"actions":["add"]}' >fuzz/corpus/reply/hello
echo '{"name":"x","spec":"custom","updates":[{"action":"a","at":[1]}]}' >fuzz/corpus/reply/custom
echo '{"value":{"k":[1.5e3,-0.25,"\u00e9",null,true]},"state":[],"error":null}' >fuzz/corpus/reply/read
echo '{"name":"x","spec":"text","features":["sync","load"],"sync":{"link":"datagram","topologies":["star"],"rounds":3}}' >fuzz/corpus/reply/sync
echo '{"send":[{"to":"r02","message":[null]}]}' >fuzz/corpus/reply/send
echo -n '0..16,7,18446744073709551610..=18446744073709551615' >fuzz/corpus/seeds/list

# The parsers hold no unsafe code, so a sanitizer, which needs a nightly compiler, would add little.
for target in "${targets[@]}"; do
    cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
        -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 -verbosity=0 -print_final_stats=1
done
