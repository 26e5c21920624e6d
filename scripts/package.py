#!/usr/bin/env python3
"""Builds the wheel of one platform, and the npm package. Needs cargo and npm.

The npm package takes the binary of each wheel of its version in the output folder.
Flags that are not listed here go to `maturin build`, such as --target.
"""

import argparse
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


def version_of(wheel: Path) -> str:
    return wheel.name.split("-")[1]


def copy_binary(wheel: Path, package: Path) -> None:
    names = [name for tag, name in PLATFORMS.items() if re.search(rf"{tag}\.whl$", wheel.name)]
    if not names:
        raise SystemExit(f"the npm package has no place for the platform of {wheel.name}")
    with zipfile.ZipFile(wheel) as archive:
        [member] = [name for name in archive.namelist() if ".data/scripts/" in name]
        binary = package / "bin" / names[0] / Path(member).name
        binary.parent.mkdir(parents=True, exist_ok=True)
        binary.write_bytes(archive.read(member))
    binary.chmod(0o755)


def build_npm_package(package: Path, out: Path) -> None:
    """It names no platform, so a lock file that has it installs anywhere."""
    wheels = sorted(out.glob("crdtkit-*.whl"), key=lambda wheel: wheel.stat().st_mtime)
    if not wheels:
        raise SystemExit(f"there is no wheel in {out}")
    version = version_of(wheels[-1])
    shutil.copytree(ROOT / "sdk/node/src", package / "src")
    for wheel in wheels:
        if version_of(wheel) == version:
            copy_binary(wheel, package)
    for file in [ROOT / "README.md", *ROOT.glob("LICENSE-*")]:
        shutil.copy(file, package)
    manifest = {**json.loads((ROOT / "sdk/node/package.json").read_text()), "version": version}
    (package / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    npm = "npm.cmd" if os.name == "nt" else "npm"
    subprocess.check_call([npm, "pack", "--silent", "--pack-destination", out], cwd=package)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    parser.add_argument("--profile", default="release", help="Cargo's profile; default: release")
    parser.add_argument("--npm-only", action="store_true", help="build no wheel of this platform")
    options, flags = parser.parse_known_args()
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        if not options.npm_only:
            wheel = build_wheel(Path(scratch, "built"), ["--profile", options.profile, *flags])
            shutil.copy(wheel, out)
        build_npm_package(Path(scratch, "npm"), out)
    print(f"The packages are in {out}")


if __name__ == "__main__":
    main()
