"""Write the pairs that recipes are tuned on: those of Zorro's 2021 edition that share no sentence with today's.

python benchmarks/tuning_suite.py DATA OUT
"""

import sys
from collections import defaultdict
from pathlib import Path

from wuglab.data.suites import read_suite


def main() -> None:
    data, out = map(Path, sys.argv[1:])
    current, older = (read_suite(str(data / "zorro" / name), "zorro") for name in ("zorro", "zorro_conll2021"))
    taken = {text.lower() for pair in current for text in (pair.good, pair.bad)}
    paradigms = defaultdict(list)
    for pair in older:
        if taken.isdisjoint((pair.good.lower(), pair.bad.lower())):
            paradigms[pair.paradigm].append(f"{pair.bad}\n{pair.good}\n")
    out.mkdir(parents=True)
    for name, pairs in paradigms.items():
        (out / f"{name}.txt").write_text("".join(pairs), encoding="utf-8")
        print(f"{len(pairs):>5} {name}")


if __name__ == "__main__":
    main()
