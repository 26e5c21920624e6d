#!/usr/bin/env python3
"""Builds the wheel and the npm packages of one platform. Needs cargo and npm.

Flags that are not listed here go to `maturin build`, such as --target.
"""

import argparse
import email
import json
import os
import re
import shutil
import subprocess
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MATURIN = "maturin==1.17.0"
ZIG = "ziglang==0.15.2"

# Node's name for each platform, by the end of its wheel's name.
PLATFORMS = {
    r"manylinux.*_x86_64": "linux-x64",
    r"manylinux.*_aarch64": "linux-arm64",
    r"macosx.*_x86_64": "darwin-x64",
    r"macosx.*_arm64": "darwin-arm64",
    r"win_amd64": "win32-x64",
}


def build_wheel(out: Path, flags: list[str]) -> Path:
    home = ROOT / "target/tools/maturin"
    tools = home / ("Scripts" if os.name == "nt" else "bin")
    if not tools.exists():
        venv.create(home, with_pip=True)
    wanted = [MATURIN, ZIG] if "--zig" in flags else [MATURIN]
    subprocess.check_call([tools / "pip", "install", "-q", "--disable-pip-version-check", *wanted])
    subprocess.check_call(
        [tools / "maturin", "build", "--locked", "--out", out, *flags],
        cwd=ROOT,
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
    )
    [wheel] = out.glob("*.whl")
    return wheel


def npm_pack(folder: Path, manifest: dict[str, object], out: Path) -> None:
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    for license in ROOT.glob("LICENSE-*"):
        shutil.copy(license, folder)
    npm = "npm.cmd" if os.name == "nt" else "npm"
    subprocess.check_call([npm, "pack", "--silent", "--pack-destination", out], cwd=folder)


def build_npm_packages(wheel: Path, scratch: Path, out: Path, all_platforms: bool) -> None:
    """They take their binary and their version from the wheel."""
    names = [name for tag, name in PLATFORMS.items() if re.search(rf"{tag}\.whl$", wheel.name)]
    if not names:
        raise SystemExit(f"npm has no package for the platform of {wheel.name}")
    system, cpu = names[0].split("-")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch / "wheel")
    [metadata] = scratch.glob("wheel/*.dist-info/METADATA")
    version = email.message_from_bytes(metadata.read_bytes())["Version"]
    [binary] = scratch.glob("wheel/*.data/scripts/*")
    binary.chmod(0o755)

    sdk = json.loads((ROOT / "sdk/node/package.json").read_text())
    platform = {
        "name": f"@crdtkit/{system}-{cpu}",
        "version": version,
        "description": f"The crdtkit binary for {system} on {cpu}",
        "license": sdk["license"],
        "os": [system],
        "cpu": [cpu],
        "preferUnplugged": True,  # Yarn cannot run a binary from inside a zip file.
    }
    npm_pack(binary.parent, platform, out)

    shutil.copytree(ROOT / "sdk/node/src", scratch / "sdk/src")
    shutil.copy(ROOT / "README.md", scratch / "sdk")
    # `npm ci` fails on an optional dependency that npm cannot find, so by default all are at hand.
    listed = PLATFORMS.values() if all_platforms else names
    binaries = {f"@crdtkit/{name}": version for name in listed}
    npm_pack(scratch / "sdk", {**sdk, "version": version, "optionalDependencies": binaries}, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    parser.add_argument("--profile", default="release", help="Cargo's profile; default: release")
    parser.add_argument(
        "--all-platforms",
        action="store_true",
        help="have the npm launcher depend on the binary of every platform, as a release does",
    )
    options, flags = parser.parse_known_args()
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        wheel = build_wheel(Path(scratch, "built"), ["--profile", options.profile, *flags])
        shutil.copy(wheel, out)
        build_npm_packages(wheel, Path(scratch), out, options.all_platforms)
    print(f"The packages are in {out}")


if __name__ == "__main__":
    main()
