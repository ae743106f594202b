"""Time the real scripts beside their baselines, and exit with status 1 if a target is missed.

    python benchmarks/run_benchmarks.py DATA [training] [pll] [corpus] [long] [childes] [tagging] [prediction]
        [dumps] [brackets] [entities] [probes] [idioms] [matcher] [facts] [metrics] [factors] [commands]

DATA is laid out as docs/development.md says. Run nothing else meanwhile.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from babyberta import childes, corpus, long, pll, training
from commands import commands
from entitycs import brackets, dumps, entities
from facts import facts
from idioms import idioms, matcher
from measure import Report
from metrics import factors, metrics
from probes import probes
from transfer import prediction, tagging


def main() -> None:
    benchmarks = {
        benchmark.__name__: benchmark
        for benchmark in (
            *(training, pll, long, corpus, childes, tagging, prediction, dumps, brackets, entities, probes),
            *(idioms, matcher, facts, metrics, factors, commands),
        )
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(benchmarks)}; all by default")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--dev_step", type=int, default=10, help="every so many sentences of English dev are used")
    parser.add_argument("--idiom_steps", type=int, default=30)
    parser.add_argument("--max_facts", type=int, default=16, help="of each of two relations and two languages")
    parser.add_argument("--max_pairs", type=int, default=300, help="of WMT, for metrics")
    parser.add_argument("--tagging_steps", type=int, default=200)
    parser.add_argument(
        "--paradigms", nargs=2, default=["agreement_subject_verb-across_relative_clause", "binding-principle_a"]
    )
    args, report = parser.parse_args(), Report()
    for name in args.names or benchmarks:
        print(f"\n{name}")
        with TemporaryDirectory() as work:
            benchmarks[name](args, Path(work), report)
    raise SystemExit(bool(report.misses))


if __name__ == "__main__":
    main()
