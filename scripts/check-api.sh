#!/usr/bin/env bash
# Fails if the Rust API breaks against the first release, whatever the version number says.
# With --install it only builds cargo-semver-checks, under target/.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly RELEASE=4994051
readonly TOOL_VERSION=0.51.0
readonly TOOL=target/tools/semver-checks-$TOOL_VERSION

case "$*" in
"" | --install) ;;
*) echo "usage: scripts/check-api.sh [--install]" >&2 && exit 2 ;;
esac

# Unoptimized: the tool runs twice, so optimizing it would cost far more than it saves.
[[ -x $TOOL/bin/cargo-semver-checks ]] ||
    cargo install --quiet --locked --root $TOOL cargo-semver-checks@$TOOL_VERSION \
        --config profile.release.opt-level=0 \
        --config profile.release.lto=false \
        --config profile.release.codegen-units=16
[[ $* != --install ]] || exit 0

# A minor release may add but not break. Neither set of features has `unstable-probes`.
for features in --default-features --only-explicit-features; do
    $TOOL/bin/cargo-semver-checks semver-checks --baseline-rev $RELEASE --release-type minor $features
done
