#!/usr/bin/env python3
"""Requires each relative link in the Markdown below a folder to lead to something in that folder.

usage: scripts/check-links.py FOLDER
"""

import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`]*`")
LINK = re.compile(r"(?:\]\(|^\[[^\]]+\]: +)([^)\s]+)", re.MULTILINE)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    titles = HEADING.findall(prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def is_dead(link: str, page: Path, root: Path) -> bool:
    url = urlsplit(link)
    if url.scheme:
        return False
    target = (page.parent / unquote(url.path)).resolve() if url.path else page
    if not (target.is_relative_to(root) and target.exists()):
        return True
    return bool(url.fragment) and target.suffix == ".md" and url.fragment not in anchors(target)


def main(root: Path) -> None:
    pages = sorted(root.rglob("*.md"))
    links = [(page, link) for page in pages for link in LINK.findall(CODE.sub("", prose(page)))]
    if not links:
        sys.exit(f"{root} has no links to check")
    dead = [(page, link) for page, link in links if is_dead(link, page, root)]
    if dead:
        sys.exit("\n".join(f"{page.relative_to(root)}: dead link {link}" for page, link in dead))
    print(f"links: none of the {len(links)} in {len(pages)} pages is a dead relative one")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
