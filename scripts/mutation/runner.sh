#!/usr/bin/env bash
# Runs a test binary on a mutant, which may loop or allocate for ever. The limits are on CPU time,
# not on the clock, so that a busy machine cannot pass a survivor off as a hang.
set -euo pipefail
ulimit -S -c 0 -d 2000000

# Most mutants die in a quick test, so the slow ones wait for a second round.
if [[ $SLOW_TESTS ]]; then
    read -ra slow <<<"$SLOW_TESTS"
    (ulimit -S -t 4 && exec "$@" "${slow[@]/#/--skip=}") || exit
    set -- "$@" "${slow[@]}"
fi
ulimit -S -t "$CPU_SECONDS"
exec "$@"
