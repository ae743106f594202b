"""`with start_run(...) as run:` gives a command its output folder, threads, error messages and result record."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from wuglab.data.dataset_folder import DATA
from wuglab.data.provenance import PUBLISHERS, RECOGNISED, REVISIONS, publishers_of
from wuglab.errors import InputError, require
from wuglab.options import as_settings
from wuglab.results.files import write_json_lines
from wuglab.results.folders import read_results
from wuglab.results.record import PREDICTIONS, RESULTS, Results, score_table
from wuglab.results.tables import write_csv
from wuglab.runs.console import naming_full_disk, reporting_errors, set_up_logging
from wuglab.runs.output import OutputFolder, is_whole_checkpoint
from wuglab.runs.resources import is_main_process, keep_freed_memory, process_count, use_threads
from wuglab.scripts import command_name

logger = logging.getLogger(__name__)

INPUT_SUFFIXES = ("_file", "_name", "_name_or_path", "suite", "_store")
NOT_DATA = ("_or_path", "run_name", "tokenizer_name", "config_name", "runs", "idioms", "exclude")
INPUT_NAMES = ("input", "runs", "wikipedia", "wikidata", "idioms", "exclude")


def names_input(option: str) -> bool:
    return option.endswith(INPUT_SUFFIXES) or option in INPUT_NAMES


class Run:
    def __init__(self, settings: dict[str, Any], writes: Sequence[str], goes_on: bool = False) -> None:
        self.settings = settings
        self.is_main = is_main_process()
        self.output_dir = Path(settings["output_dir"]).expanduser()
        self._resume = str(settings.get("resume_from_checkpoint") or "false")
        resumes = goes_on or self._resume.lower() != "false"
        self.folder = OutputFolder(
            self.output_dir, [RESULTS, *writes], settings.get("overwrite_output_dir", False), resumes
        )
        self.results = Results(command_name(Path(sys.argv[0])), settings.get("model_name_or_path"), settings=settings)
        self.summary: str | None = None  # Printed in place of the table of scores.
        self._claimed = False

    def check_folder(self) -> None:
        self.folder.check(self.results.command, self._inputs())

    def claim(self, identity: Mapping[str, Any] | None = None) -> None:
        """Take the output folder now, for work that can be resumed, as only a run with the same `identity` can."""
        if self.is_main and not self._claimed:
            self.folder.claim({"command": self.results.command, **(identity or {})})
        self._claimed = True

    @property
    def destination(self) -> Path:
        """Where the main process writes. Unless the folder is claimed, an earlier output stays whole until `finish`."""
        return self.output_dir if self._claimed else self.folder.waiting_room

    def checkpoint(self) -> str | None:
        """Where training resumes. A run that was killed before its first checkpoint starts again."""
        if not self.folder.resume:
            return None
        if self._resume.lower() == "true":
            last = self.folder.last_checkpoint()
            require(
                last or not (self.output_dir / RESULTS).exists(),
                f"{self.output_dir}: holds a finished run and no checkpoint to resume. "
                "Start a new run from it with --model_name_or_path.",
            )
            if not last:
                logger.warning("%s has no whole checkpoint, so training starts at step 0.", self.output_dir)
            return str(last) if last else None
        named = Path(self._resume)
        require(is_whole_checkpoint(named), f"{named}: not a whole checkpoint. Name another, or none.")
        # Only its own folder records the data and settings that a checkpoint was trained with.
        require(
            named.resolve().parent == self.output_dir.resolve(),
            f"{named}: is not in --output_dir. Resume in its own folder, or use --model_name_or_path.",
        )
        return self._resume

    def save_pretrained(self, *parts: Any, subfolder: str = "") -> None:
        if self.is_main:
            with self.folder.staging(subfolder) if self._claimed else nullcontext(self.destination) as folder:
                for part in parts:
                    part.save_pretrained(folder)

    def save_predictions(self, predictions: Iterable[Mapping[str, Any]], name: str = PREDICTIONS) -> None:
        if self.is_main:
            write_json_lines(self.destination / name, predictions)

    def save_table(self, name: str, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
        """Without `columns`, it has all that the rows have."""
        if self.is_main:
            rows = rows if columns else list(rows)
            write_csv(self.destination / name, columns or list(dict.fromkeys(key for row in rows for key in row)), rows)

    def finish(self) -> None:
        if self.is_main:
            self.results.sources, self.results.revisions = sorted(self._sources()), dict(REVISIONS)
            self.results.save(self.folder.waiting_room / RESULTS)
            if self._claimed or self.folder.resume:
                self.claim()
                self.folder.admit()
                self.folder.close()
            else:
                self.check_folder()  # A file may have come in meanwhile.
                self.folder.replace({"command": self.results.command})
            table = score_table(self.results.scores) if self.summary is None else self.summary
            print("\n" + "\n\n".join(filter(None, (table, self.results.count_line(), f"Saved in {self.output_dir}"))))

    def planned_push(self, token: str | None) -> Callable[[], str]:
        """The token is checked now, and not after the work."""
        from wuglab.hub.contents import KINDS, REPO_TYPES, contents_of
        from wuglab.hub.upload import Destination

        name = self.settings["hub_model_id"] or self.output_dir.resolve().name
        destination = Destination(name, token, self.settings["hub_private_repo"] is not False)
        require(
            self.results.command != "syntax-map", "The map shows your sentences. Use `wuglab push --with_sentences`."
        )
        destination.check(REPO_TYPES[KINDS.get(self.results.command, "results")], self.results.command)
        public = " --hub_private_repo false" * (not destination.private)
        retry = f"run `wuglab push --folder {self.output_dir} --repo_id {destination.repo_id}{public}`"
        return lambda: destination.push(contents_of(self.output_dir, destination.repo_id), retry)

    def _sources(self) -> set[str]:
        """Those of the data that it was given, and those that an earlier run recorded for that data."""
        names = list(self._inputs(of_data=True))
        found = publishers_of(names) | RECOGNISED | ({self.results.command} & PUBLISHERS.keys())
        for path in (Path(name).expanduser().absolute() for name in names):
            within = [folder.parent for folder in (path, *path.parents[:2]) if folder.name == DATA]
            for folder in (folder for folder in (path, *within) if (folder / RESULTS).is_file()):
                with suppress(InputError):  # Another program may have a file of that name.
                    found.update(read_results(folder).get("sources", ()))
        return found

    def _inputs(self, of_data: bool = False) -> Iterator[str]:
        for name, value in self.settings.items():
            if value and names_input(name) and not (of_data and name.endswith(NOT_DATA)):
                yield from value if isinstance(value, list) else [value]


@contextmanager
def start_run(*groups: Any, writes: Sequence[str] = (), goes_on: bool = False) -> Iterator[Run]:
    """`groups` are the parsed dataclasses, and `writes` the names that the command may create beside its results.

    With `goes_on`, the command continues in its earlier output without being told to resume.
    """
    with reporting_errors():
        set_up_logging()
        settings = as_settings(*groups)
        settings |= {"num_threads": use_threads(settings.get("num_threads")), "num_processes": process_count()}
        keep_freed_memory()
        REVISIONS.clear()
        RECOGNISED.clear()
        run = Run(settings, writes, goes_on)
        with naming_full_disk(run.output_dir), run.folder.held() if run.is_main else nullcontext():
            if run.is_main:
                run.check_folder()
            token = next(filter(None, (getattr(group, "hub_token", None) for group in groups)), None)
            push = run.planned_push(token) if settings.get("push_to_hub") and run.is_main else None
            yield run
            run.finish()
        if push:
            print(f"Pushed to {push()}")
    if (torch := sys.modules.get("torch")) and torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
