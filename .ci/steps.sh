# What .ci/run and .ci/long share. Each defines its steps as functions, and lists them in STEPS.
# shellcheck shell=bash

# Nothing is built twice from edited source here, so incremental state would only cost time.
export CARGO_INCREMENTAL=0

# apt_install PACKAGE...
apt_install() {
    (($#)) || return 0
    local as_root=(env)
    ((EUID == 0)) || as_root=(sudo env)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@" >/dev/null
}

# aside NAME COMMAND...: runs it on the CPU time that other steps leave idle. `run_steps` waits for it.
declare -A asides=()
aside() {
    mkdir -p target
    set -m # A process group of its own, so that a failed step can end all of it.
    nice -n 19 "${@:2}" </dev/null >"target/$1.log" 2>&1 &
    asides[$1]=$!
    set +m
}

end_asides() {
    for group in "${asides[@]}"; do
        kill -- -"$group" 2>/dev/null || true
    done
}
trap end_asides EXIT

finish() {
    local code=0
    wait "${asides[$1]}" || code=$?
    unset "asides[$1]"
    cat "target/$1.log"
    return $code
}

timed() {
    local start=$SECONDS
    printf '\n== %s\n' "$*"
    "$@"
    printf -- '-- %d s, %d s in all: %s\n' $((SECONDS - start)) $SECONDS "$*"
}

# run_steps [STEP...]: these, or all.
run_steps() {
    local name
    (($#)) || set -- "${STEPS[@]}"
    for name; do
        [[ " ${STEPS[*]} " == *" $name "* ]] && continue
        echo "usage: $0 [STEP...], where the steps are: ${STEPS[*]}" >&2
        exit 2
    done
    for name; do
        timed "$name"
    done
    for name in "${!asides[@]}"; do
        timed finish "$name"
    done
}
