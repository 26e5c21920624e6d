#!/usr/bin/env python3
"""Opens HTML reports in headless Chromium, in light and dark, and checks what is drawn.

usage: scripts/check-report.py CRDTKIT [FOLDER-FOR-SCREENSHOTS]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

SAMPLES = Path(__file__).parent.parent / "tests/compatibility/samples"
HOSTILE = '</text></svg><script>document.title="hit"</script><img src=x>'

# For each piece of text: its contrast with the page, and whether its diagram holds all of it.
MEASURE = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => (c / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const paper = light(getComputedStyle(document.body).backgroundColor);
  const texts = [...document.querySelectorAll("h1, h2, p, th, td, dt, dd, svg text")];
  const contrasts = texts.map((text) => {
    const style = getComputedStyle(text);
    const ink = light(text.ownerSVGElement ? style.fill : style.color);
    return Math.max(ink, paper) / Math.min(ink, paper);
  });
  const edge = (element) => element.getBoundingClientRect().right;
  const clipped = texts.filter((t) => t.ownerSVGElement && edge(t) > edge(t.ownerSVGElement));
  return { paper, contrast: Math.min(...contrasts), clipped: clipped.length };
}"""


def make_reports(crdtkit: str, folder: Path) -> list[Path]:
    sample = SAMPLES / "0.1.0/traces/v1-mutant.json"
    (folder / "t.json").write_text(sample.read_text().replace('"a"', json.dumps(HOSTILE)))
    commands = {
        "gate": "run --type Orswot --inject OrswotRestartDropsEarlyDots",
        "advance": "advance gapNoopAny2 --variant unguarded",
        "hostile": "replay t.json",
    }
    for name, command in commands.items():
        outputs = ["--html", f"{name}.html", "--junit", f"{name}.xml"]
        words = [crdtkit, *command.split(), *outputs]
        done = subprocess.run(words, cwd=folder, capture_output=True, check=False)
        require(done.returncode == 1, f"`{command}` exited {done.returncode}, not 1")
        require(ET.parse(folder / f"{name}.xml").find(".//failure") is not None, "no JUnit failure")
    return [folder / f"{name}.html" for name in commands]


def check(page: Page, report: Path, dark: bool) -> None:
    requests: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    name = f"{report.name} ({'dark' if dark else 'light'})"
    require(requests == [report.as_uri()], f"{name} fetches {requests}")
    require(page.locator("script, img").count() == 0, f"{name} has a script or an image")
    for part in ["table", "svg .lane", "svg .arrow", "svg circle.wrong"]:
        require(page.locator(part).count() > 0, f"{name} has no {part}")
    drawn = page.evaluate(MEASURE)
    require((drawn["paper"] < 0.5) == dark, f"{name} has the wrong background")
    require(drawn["contrast"] >= 4.5, f"{name} has a contrast of {drawn['contrast']:.1f}")
    require(drawn["clipped"] == 0, f"{name} cuts off text in a diagram")
    if report.stem == "hostile":
        require("<script>document" in page.inner_text("body"), f"{name} lost the hostile text")


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"check-report: {complaint}")


def main(crdtkit: str, screenshots: str | None = None) -> None:
    chromium = shutil.which("chromium")
    require(chromium is not None, "chromium is not on the PATH")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        browser = playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=os.geteuid() != 0, args=["--disable-quic"]
        )
        for report in make_reports(str(Path(crdtkit).resolve()), Path(scratch)):
            for dark in (False, True):
                page = browser.new_page(color_scheme="dark" if dark else "light")
                check(page, report, dark)
                if screenshots:
                    name = f"{report.stem}-{'dark' if dark else 'light'}.png"
                    page.screenshot(path=Path(screenshots) / name, full_page=True)
    print("check-report: every report is readable in light and dark, and fetches nothing")


if __name__ == "__main__":
    main(*sys.argv[1:])
