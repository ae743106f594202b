"""Run any command over a grid of options and seeds, and sum up the scores.

    wuglab sweep --config unmasking --set childes=corpus.txt zorro=zorro/ --output_dir OUT
    wuglab sweep --command lm --settings '{config: demo}' --grid '{hidden_size: [48, 96]}' --seeds 0 1 --output_dir OUT

Any other flag is passed on to the first stage's runs. Repeat the command to go on:
finished runs are skipped, and the others resume.
"""

import logging
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from wuglab.errors import require
from wuglab.options import option, require_at_least, require_confidence
from wuglab.reports.sweep import sweep_tables
from wuglab.results.files import write_json
from wuglab.results.folders import SWEEP, SWEEP_FORMAT, sweep_conditions
from wuglab.results.seeds import over_seeds
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.console import reporting_errors
from wuglab.runs.launch import free_gpus
from wuglab.runs.output import require_own_folder
from wuglab.runs.resources import process_count
from wuglab.runs.run import Run, start_run
from wuglab.runs.sweep.checks import check_inputs, require_known_options, require_models, warn_of_runs_left_out
from wuglab.runs.sweep.description import SweepDescription
from wuglab.runs.sweep.plan import RUNS, plan_runs
from wuglab.runs.sweep.queue import Queue
from wuglab.runs.sweep.state import RunFiles

logger = logging.getLogger("wuglab")

SUMMARY, DEBUG = "summary.csv", "debug"


@dataclass
class SweepArguments:
    """Running it"""

    output_dir: str = option(None, "A new folder, or the same sweep's, to go on in.")
    overwrite_output_dir: bool = option(False, "Remove the earlier runs, and start again.")
    dry_run: bool = option(False, "Check the sweep and list its runs. Write nothing.")
    check_options: bool = option(True, "Ask each command first whether it has the options, which takes seconds.")
    debug: bool = option(False, "Run the first combination and seed with debug_settings, in OUTPUT_DIR/debug.")
    gpus: list[str] | None = option(None, "A run at a time on each. Unset: every free GPU.")
    use_cpu: bool = option(False, "Hide the GPUs from the runs.")
    parallel_runs: int = option(1, "On each GPU, or on a machine without any. They divide the cores.")
    num_threads: int | None = option(None, "For all runs together. Unset: the machine's cores.")
    confidence: float = option(0.95, "Of the Student-t interval over seeds.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "parallel_runs", "num_threads")
        require_confidence(self)
        require(process_count() == 1, "A sweep starts its own processes. Run it without `accelerate launch`.")


def work(run: Run, args: SweepArguments, runs: list[RunFiles]) -> None:
    run.claim()
    listed = [
        {key: getattr(own.run, key) for key in ("stage", "command", "setting", "seed")}
        | {"folder": own.run.folder.relative_to(run.output_dir).as_posix()}
        for own in runs
    ]
    write_json(run.output_dir / SWEEP, {"format": SWEEP_FORMAT, "runs": listed})
    to_do = [own for own in runs if own.status() != "finished"]
    logger.info("%d run(s), of which %d finished earlier.", len(runs), len(runs) - len(to_do))
    devices = [""] if args.use_cpu else args.gpus or (free_gpus() if to_do else [])
    slots: list[str | None] = [gpu for _ in range(args.parallel_runs) for gpu in devices] or [None] * args.parallel_runs
    queue = Queue(slots, threads=max(1, run.settings["num_threads"] // len(slots)))
    queue.work_through(to_do)
    for entry, own in zip(listed, runs, strict=True):
        if own.run in queue.failures:
            entry |= {"failure": queue.failures[own.run], "status": queue.statuses.get(own.run)}
    write_json(run.output_dir / SWEEP, {"format": SWEEP_FORMAT, "runs": listed})

    by_condition = [
        (own, [{"stage": own.stage, "setting": own.name} | row for row in over_seeds(own.runs, args.confidence)])
        for own in sweep_conditions(run.output_dir)
    ]
    run.results.scores += [row for _, rows in by_condition for row in rows]
    run.save_table(SUMMARY, run.results.scores)
    run.results.counts.update(runs=len(runs), finished_earlier=len(runs) - len(to_do), failed=len(queue.failures))
    failures = "\n".join(f"Failed: {planned.label}: {cause}" for planned, cause in queue.failures.items())
    run.summary = "\n\n".join(filter(None, [*sweep_tables(by_condition, args.confidence), failures]))


def main() -> None:
    description, args, overrides = parse_arguments(__doc__, SweepDescription, SweepArguments, passes_on=True)

    with reporting_errors():
        if args.debug:
            args.output_dir, args.overwrite_output_dir = str(Path(args.output_dir, DEBUG)), True
        root = Path(args.output_dir).expanduser()
        require_own_folder(root, "sweep", allowed=[DEBUG])
        planned = plan_runs(
            description.read_stages(),
            description.seeds or [42],
            description.assignments() | overrides,
            root,
            args.debug,
            by_stage=bool(description.stages),
        )
        runs = [RunFiles(own, root) for own in planned]
        statuses = ["new" if args.overwrite_output_dir else own.status() for own in runs]
        check_inputs(runs, args.overwrite_output_dir)
        if args.overwrite_output_dir and not args.debug:  # A mistyped name must not cost the earlier runs.
            require_models(runs)
        if not args.overwrite_output_dir:
            for own in runs:
                own.require_unchanged()
            warn_of_runs_left_out(root, planned)
        # Options that an earlier start accepted need no second check, which takes seconds.
        tried = {key for own, status in zip(planned, statuses, strict=True) if status != "new" for key in own.options()}
        require_known_options([own for own in planned if args.check_options and not own.options() <= tried])
        if args.dry_run:
            rows = [(own.label, status, own.folder) for own, status in zip(planned, statuses, strict=True)]
            totals = ", ".join(f"{count} {status}" for status, count in Counter(statuses).items())
            print(f"{tabulate(rows, ['run', 'status', 'folder'])}\n\n{len(runs)} run(s): {totals}.")
            return

    with start_run(description, args, writes=[RUNS, SWEEP, SUMMARY], goes_on=not args.overwrite_output_dir) as run:
        work(run, args, runs)
    if run.results.counts["failed"]:
        sys.exit(1)


if __name__ == "__main__":
    main()
