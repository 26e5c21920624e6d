#!/usr/bin/env bash
# Installs crdtkit from its package and from its git repository, and runs each binary's gate
# outside the checkout. It also checks the links in the package. It sees committed work only.
set -euo pipefail
cd "$(dirname "$0")/.."

repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$repository/target/copies

# The install below builds the package, so cargo need not verify it first.
cargo package --locked --no-verify 2>&1 | tee "$scratch/package.txt"
# The project has no public address to put in its manifest. Any other warning is a fault.
if grep '^warning' "$scratch/package.txt" | grep -v 'no documentation, homepage or repository'; then
    exit 1
fi
version=$(cargo pkgid | sed 's/.*[#@]//')
commit=$(git rev-parse HEAD)
cd "$scratch"
# With the archive's old dates, cargo would take an earlier build for a build of these files.
tar -xzmf "$CARGO_TARGET_DIR/package/crdtkit-$version.crate"
"$repository/scripts/check-links.py" "crdtkit-$version"

install=(cargo install --quiet --locked --debug --config "$repository/scripts/unoptimized.toml")
"${install[@]}" --root from-package --path "crdtkit-$version"
"${install[@]}" --root from-git --git "file://$repository" --rev "$commit" crdtkit
for root in from-package from-git; do
    "$root/bin/crdtkit" run --type PNCounter --seeds 0..4 >/dev/null
    echo "install: the binary $root runs the gate"
done
