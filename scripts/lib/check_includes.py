"""Checks each source file's includes against the table of folders in docs/architecture.md."""

import os
import re
import sys
from pathlib import Path

MANUAL = Path("docs/architecture.md")


def read_rules() -> dict[str, list[str]]:
    """For each folder of the table, the paths that its files may include."""
    section = MANUAL.read_text().split("## Folders")[1].split("\n## ")[0]
    rules: dict[str, list[str]] = {}
    for folders, allowed in re.findall(r"^\| (`[^|]*)\|[^|]*\|([^|]*)\|$", section, re.MULTILINE):
        for folder in re.findall(r"`(.+?)`", folders):
            rules[folder] = [folder, "include/", *re.findall(r"`(.+?)`", allowed)]
    return rules


def project_includes(source: Path) -> list[tuple[int, str]]:
    """The line and the path from the top of each include that names a file of the project."""
    found = []
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if include := re.match(r'\s*#\s*include\s*["<](.+)[">]', line):
            places = [source.parent / include[1], Path(include[1])]
            found += [(number, os.path.normpath(place)) for place in places if place.is_file()][:1]
    return found


def problems_of(source: str, rules: dict[str, list[str]]) -> list[str]:
    folder = max((folder for folder in rules if source.startswith(folder)), key=len, default=None)
    if folder is None:
        return [f"{source}: its folder is not in the table of {MANUAL}"]
    return [
        f"{source}:{line}: {folder} may not include {path}; see {MANUAL}"
        for line, path in project_includes(Path(source))
        if not path.startswith(tuple(rules[folder]))
    ]


def main() -> None:
    rules = read_rules()
    problems = [problem for source in sys.argv[1:] for problem in problems_of(source, rules)]
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
