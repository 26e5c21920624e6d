#!/usr/bin/env bash
# Installs crdtkit from its packages and from its git repository, and runs each binary's gate
# outside the checkout. It also checks the links in the package. It sees committed work only.
set -euo pipefail
cd "$(dirname "$0")/.."

repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$repository/target/copies

rm -rf "$CARGO_TARGET_DIR/package"
# The install below builds the packages, so cargo need not verify them first.
cargo package --workspace --locked --no-verify 2>&1 | tee "$scratch/package.txt"
# The project has no public address to put in its manifest. Any other warning is a fault.
if grep '^warning' "$scratch/package.txt" | grep -v 'no documentation, homepage or repository'; then
    exit 1
fi
version=$(cargo pkgid crdtkit | sed 's/.*[#@]//')
commit=$(git rev-parse HEAD)
cd "$scratch"
# With the archives' old dates, cargo would take an earlier build for a build of these files.
for archive in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzmf "$archive"
done
"$repository/scripts/check-links.py" "crdtkit-$version"

# No registry has the workspace's other packages, so cargo is told where they were unpacked.
mkdir "crdtkit-$version/.cargo"
for folder in crdtkit-*-"$version"; do
    echo "patch.crates-io.${folder%-"$version"}.path = '$scratch/$folder'"
done >"crdtkit-$version/.cargo/config.toml"
(cd "crdtkit-$version" && cargo update --quiet --workspace)

install=(cargo install --quiet --locked --debug --config "$repository/scripts/unoptimized.toml")
"${install[@]}" --root from-package --path "crdtkit-$version"
"${install[@]}" --root from-git --git "file://$repository" --rev "$commit" crdtkit
for root in from-package from-git; do
    "$root/bin/crdtkit" diff --type LWWRegister --seeds 0..2 >/dev/null
    echo "install: the binary $root runs the gate"
done
