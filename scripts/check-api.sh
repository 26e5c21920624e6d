#!/usr/bin/env bash
# Fails if the Rust API breaks against an earlier release, whatever the version number says.
# With --install it only builds cargo-semver-checks, under target/.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly RELEASES=(4994051 8935c7e)
readonly TOOL_VERSION=0.51.0
readonly TOOL=target/tools/semver-checks-$TOOL_VERSION

case "$*" in
"" | --install) ;;
*) echo "usage: scripts/check-api.sh [--install]" >&2 && exit 2 ;;
esac

# Unoptimized: the tool runs a few times, so optimizing it would cost far more than it saves.
[[ -x $TOOL/bin/cargo-semver-checks ]] ||
    cargo install --quiet --locked --root $TOOL cargo-semver-checks@$TOOL_VERSION \
        --config profile.release.opt-level=0 \
        --config profile.release.lto=false \
        --config profile.release.codegen-units=16
[[ $* != --install ]] || exit 0

# A minor release may add but not break. Neither set of features has `unstable-probes`.
for release in "${RELEASES[@]}"; do
    for features in --default-features --only-explicit-features; do
        $TOOL/bin/cargo-semver-checks semver-checks --baseline-rev "$release" --release-type minor $features
    done
done
