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

set_up_windows() {
    conda_install "$WORK/python" --platform win-64 python=3.10
    rm -rf "$WORK/python/lib" # It holds only pip, and Wine would take it for Lib.
    conda_install "$WORK/node" --platform win-64 nodejs=20
    wine winecfg -v win10 </dev/null >output 2>&1
    "$REPOSITORY/target/tools/maturin/bin/python" -m ziglang cc -target x86_64-windows-gnu -shared \
        "$REPOSITORY/scripts/windows/bcryptprimitives.c" -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    cp "$REPOSITORY"/examples/sdk/my[-_]set.* "$REPOSITORY/scripts/windows/with_a_child.py" .
    unzip -q "$WORK"/windows/*.whl
    mv ./*.data/scripts/crdtkit.exe .
    npm install --silent --prefix . "$WORK"/windows/*.tgz
}

# expect CODE WHAT LINE: cmd opens the streams, since Python and Node refuse some of this system's.
expect() {
    local code=0
    printf '@%s <NUL >output 2>&1\r\n@exit %%ERRORLEVEL%%\r\n' "$3" >step.bat
    wine cmd /c step.bat </dev/null >/dev/null 2>&1 || code=$?
    ((code == $1)) || { cat output && die "exit $code, not $1, from: $3"; }
    echo "other systems: under Wine, $2"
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
    local small='--seeds 0 --ops 5 --faults none --jobs 1' adapter="python .\\with_a_child.py $WORD"
    expect 1 "a mutant is caught" "crdtkit.exe run $small --type ORSet --inject ORSetNoOpMerge"
    expect 0 "a Python adapter is gated" "crdtkit.exe run $small --adapter \"$adapter\""
    eventually has_no_child
    echo "other systems: under Wine, the child of an adapter ends with the run"

    wine crdtkit.exe run --duration 10m --jobs 1 --adapter "$adapter" </dev/null >output 2>&1 &
    eventually has_child
    kill -KILL $!
    wait $! 2>/dev/null || true
    eventually has_no_child
    echo "other systems: under Wine, it also ends when crdtkit is killed"

    expect 0 "the npm launcher gates a Node adapter" \
        "node node_modules/crdtkit/src/launcher.js run $small --adapter \"node my-set.mjs\""
    local flags="['--ops=5', '--faults=none']"
    echo "import crdtkit, my_set; crdtkit.check(my_set.MySet, seeds='0', flags=$flags)" >test.py
    CRDTKIT=crdtkit.exe expect 0 "Python's check passes" "python test.py"
    cp "$REPOSITORY/sdk/node/test/subjects.js" subjects.mjs
    echo "import { check } from 'crdtkit'; import { Counter } from './subjects.mjs';
        await check(Counter, { seeds: '0', flags: $flags })" >test.mjs
    expect 0 "Node's check passes" "node test.mjs"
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
