"""Makes a prefix from conda-forge packages, for machines with no conda tool.

Usage: conda_create.py PREFIX [--no-deps] SPEC...
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def create(prefix: str, arguments: list[str]) -> None:
    specs = [argument for argument in arguments if argument != "--no-deps"]
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    if "--no-deps" in arguments:
        names = {spec.partition("=")[0] for spec in specs}
        records = [record for record in records if record.name.normalized in names]
    await install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
