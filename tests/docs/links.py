"""Checks that each link in the manual leads to a file, and to a heading if it names one.

Usage: links.py FOLDER, where FOLDER has README.md, docs and examples.
"""

import re
import sys
from pathlib import Path


def prose_of(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    broken = []
    for link in re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`]*`", "", prose_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{page}: {link}")
    return broken


if __name__ == "__main__":
    top = Path(sys.argv[1])
    pages = [
        top / "README.md",
        top / "CONTRIBUTING.md",
        *top.glob("docs/*.md"),
        *top.glob("examples/**/*.md"),
    ]
    sys.exit("\n".join(link for page in pages for link in broken_links(page)) or None)
