"""Write the notices of the crates that the wheel links, each text once.

python licenses/collect.py > licenses/THIRD_PARTY.txt
"""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

NOTICE_PREFIXES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE")


def run_cargo(*arguments):
    """Run cargo with `arguments` on the locked dependencies, and return its standard output."""
    command = ["cargo", *arguments, "--locked"]
    return subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)


def collect_notices():
    """Return the contents of THIRD_PARTY.txt, covering the crates of every platform."""
    tree = run_cargo(
        *("tree", "--package=bayesfloor-python", "--edges=normal,no-proc-macro", "--target=all"),
        "--prefix=none",
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates, crates_by_notice = [], defaultdict(list)
    for crate in json.loads(run_cargo("metadata", "--format-version=1"))["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            crates.append(f"{crate['name']} ({crate['license']}): {crate['repository']}")
            for file in sorted(Path(crate["manifest_path"]).parent.iterdir()):
                if file.is_file() and file.name.upper().startswith(NOTICE_PREFIXES):
                    crates_by_notice[file.read_text(encoding="utf-8").strip()].append(crate["name"])
    separator = "=" * 100
    sections = [
        f"{separator}\n{', '.join(names)}\n{separator}\n\n{text}"
        for text, names in crates_by_notice.items()
    ]
    introduction = "The compiled module of bayesfloor links these crates, whose notices follow."
    return "\n\n".join([introduction, "\n".join(crates), *sections]) + "\n"


if __name__ == "__main__":
    print(collect_notices(), end="")
