#!/usr/bin/env bash
# What Linux can test of macOS and Windows, with unoptimized builds. It links the packages of both,
# and runs those of Windows under Wine. Needs micromamba, npm, unzip and Debian's wine and wine64.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly REPOSITORY=$PWD WORK=$PWD/target/other-systems
readonly RUST_VERSION=1.96.0
readonly RUST=$WORK/rust-$RUST_VERSION

die() {
    echo "other systems: $*" >&2
    exit 1
}

# conda_install FOLDER ARGUMENT...
conda_install() {
    [[ ! -e $1/installed ]] || return 0
    rm -rf "$1"
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
    touch "$1/installed"
}

# package SYSTEM FLAG...: maturin links through cargo-zigbuild.
package() {
    rm -rf "${WORK:?}/$1"
    PATH=$RUST/bin:$PATH CARGO_TARGET_DIR=$WORK/build CARGO_INCREMENTAL=0 \
        CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=0 \
        scripts/package.py --profile dev --out "$WORK/$1" --zig "${@:2}"
}

build() {
    conda_install "$RUST" rust=$RUST_VERSION rust-src=$RUST_VERSION rust-std-aarch64-apple-darwin
    package macos --target aarch64-apple-darwin
    # Zig cannot link for MSVC, and conda-forge has the standard library of no other Windows target.
    RUSTC_BOOTSTRAP=1 package windows --target x86_64-pc-windows-gnullvm -Z build-std
}

check_macos() {
    unzip -q "$WORK"/macos/*.whl -d macos
    "$RUST"/lib/rustlib/x86_64-unknown-linux-gnu/bin/llvm-readobj macos/*.data/scripts/crdtkit |
        grep -Fx 'Format: Mach-O arm64' >/dev/null || die "the macOS wheel has no binary for macOS"
    echo "other systems: the macOS wheel links; it was not run"
}

# Under Wine, Node cannot write to a pipe or a terminal of this system.
windows() {
    wine "$@" </dev/null >output 2>&1
}

set_up_windows() {
    conda_install "$WORK/python" --platform win-64 python=3.10
    rm -rf "$WORK/python/lib" # It holds only pip, and Wine would take it for Lib.
    conda_install "$WORK/node" --platform win-64 nodejs=20
    windows winecfg -v win10
    "$REPOSITORY/target/tools/maturin/bin/python" -m ziglang cc -target x86_64-windows-gnu -shared \
        "$REPOSITORY/scripts/windows/bcryptprimitives.c" -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    cp "$REPOSITORY"/examples/sdk/my[-_]set.* "$REPOSITORY/scripts/windows/with_a_child.py" .
    unzip -q "$WORK"/windows/*.whl
    mv ./*.data/scripts/crdtkit.exe .
    npm install --silent --offline --force --prefix . "$WORK"/windows/*.tgz
}

# passes WHAT COMMAND...
passes() {
    windows "${@:2}" || { cat output && die "this fails under Wine: $1"; }
    echo "other systems: under Wine, $1"
}

# Wine's processes are this system's, so pgrep sees them.
has_child() {
    pgrep -f -- "$WORD-child" >/dev/null
}

has_no_child() {
    ! has_child
}

eventually() {
    for _ in {1..600}; do
        ! "$1" || return 0
        sleep 0.1
    done
    die "waited in vain for: $1"
}

check_windows() {
    local small=(--seeds 0 --ops 5 --faults none --jobs 1) adapter="python .\\with_a_child.py $WORD"
    passes "a Python adapter is gated" crdtkit.exe run "${small[@]}" --adapter "$adapter"
    eventually has_no_child
    echo "other systems: under Wine, the child of an adapter ends with the run"

    wine crdtkit.exe run --duration 10m --jobs 1 --adapter "$adapter" </dev/null >output 2>&1 &
    eventually has_child
    kill -KILL $!
    wait $! 2>/dev/null || true
    eventually has_no_child
    echo "other systems: under Wine, it also ends when crdtkit is killed"

    passes "the npm launcher gates a Node adapter" \
        node.exe node_modules/crdtkit/src/launcher.js run "${small[@]}" --adapter 'node my-set.mjs'
    CRDTKIT=crdtkit.exe passes "Python's check passes" python.exe -c \
        "import crdtkit, my_set; crdtkit.check(my_set.MySet, seeds='0', flags=['--ops=5', '--faults=none'])"
    cp "$REPOSITORY/sdk/node/test/subjects.js" subjects.mjs
    passes "Node's check passes" node.exe --input-type=module -e \
        "import { check } from 'crdtkit'; import { Counter } from './subjects.mjs';
        await check(Counter, { seeds: '0', flags: ['--ops=5', '--faults=none'] })"
}

command -v wine >/dev/null || die "wine is not on the PATH; on Debian, install wine and wine64"
case "$*" in
"") build ;;
--no-build) ;;
*) echo "usage: scripts/check-other-systems.sh [--no-build]" >&2 && exit 2 ;;
esac

scratch=$(mktemp -d)
readonly WORD=${scratch##*/}
export WINEPREFIX=$WORK/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
export WINEPATH="Z:$WORK/python;Z:$WORK/node"
trap 'wineserver -k || true; rm -rf "$scratch"' EXIT
cd "$scratch"
check_macos
set_up_windows
check_windows
