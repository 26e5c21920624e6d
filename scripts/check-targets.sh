#!/usr/bin/env bash
# Checks that the workspace and its tests compile for Windows and macOS. Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/.."

# A standard library works only with its own compiler, so both come from conda-forge.
version=1.96.0
targets=(x86_64-pc-windows-msvc aarch64-apple-darwin)
toolchain=$PWD/target/cross/rust-$version

if [[ ! -e $toolchain/installed ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "$0 needs micromamba on the PATH, to install Rust $version for ${targets[*]}" >&2
        exit 2
    fi
    rm -rf "$toolchain"
    micromamba create --quiet --yes --prefix "$toolchain" --override-channels --channel conda-forge \
        "rust=$version" "${targets[@]/#/rust-std-}"
    touch "$toolchain/installed"
fi

RUSTC=$toolchain/bin/rustc RUSTFLAGS='-D warnings' "$toolchain/bin/cargo" check --locked \
    --workspace --all-features --all-targets --target-dir target/cross "${targets[@]/#/--target=}"
