"""`python -m benchmarks [PART...]`: every figure in docs/benchmarks.md, as Markdown tables."""

import argparse
import os
import platform

from benchmarks import claims, commands, growth, peers

PARTS = {
    "peers": peers.table,
    "claims": claims.table,
    "moments": claims.table_of_moments,
    "commands": commands.table,
    "sizes": growth.table_of_sizes,
    "inputs": growth.table_of_inputs,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    wanted = parser.parse_args().parts or list(PARTS)
    if unknown := set(wanted) - set(PARTS):
        parser.error(f"no part is named {', '.join(sorted(unknown))}")
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}")
    for part in wanted:
        header, *rows = PARTS[part]()
        print(f"\n## {part}\n")
        for row in (header, ["---"] * len(header), *rows):
            print("|", " | ".join(row), "|", flush=True)


main()
