"""The output folder: who may use it, and how a new output takes an earlier one's place."""

import json
import re
import shutil
import signal
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from wuglab.errors import InputError, require
from wuglab.results.files import PARTIAL, write_json
from wuglab.results.record import RESULTS

MANIFEST = ".wuglab.json"
FORMAT = 1
SCRATCH = PARTIAL + MANIFEST  # What starts so is unfinished, and counts as absent.
CHECKPOINT = "checkpoint-N"  # In a list of names, it stands for all that are numbered so.
MODEL_FILES = ("config.json", "model.safetensors")
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")


def _listed_name(path: Path) -> str:
    return re.sub(r"^checkpoint-\d+$", CHECKPOINT, path.name.removeprefix(PARTIAL))


def _entries(folder: Path) -> list[Path]:
    """The results mark a finished run, so they are the last to come and the first to go."""
    found = (entry for entry in folder.glob("*") if not entry.name.startswith(SCRATCH))
    return sorted(found, key=lambda entry: (entry.name == RESULTS, entry))


def _inner_files(entries: Iterable[Path]) -> set[str]:
    files = ((entry, file) for entry in entries for file in entry.rglob("*") if file.is_file())
    return {file.relative_to(entry.parent).as_posix() for entry, file in files if file.name != ".DS_Store"}


def _move(source: Path, target: Path) -> None:
    """Into a folder that is there already, a file at a time, so that its other files stay."""
    if source.is_dir() and target.is_dir():
        for entry in source.iterdir():
            _move(entry, target / entry.name)
    else:
        source.replace(target)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


class OutputFolder:
    """Its manifest lists the names that wuglab wrote or may write, and what a resumed run must have in common.

    New files wait in a hidden folder. Then they `replace` the earlier output, or a run that has made its `claim`
    can `admit` them as it goes.
    """

    def __init__(self, path: Path, writes: Sequence[str], overwrite: bool, resume: bool) -> None:
        self.path, self.writes, self.overwrite, self.resume = path, list(writes), overwrite, resume
        self.manifest: dict[str, Any] = {}
        self._waiting, self._discarded = path / f"{SCRATCH}.new", path / f"{SCRATCH}.old"

    @contextmanager
    def held(self) -> Iterator[None]:
        """By this run alone. One that fails before it has written leaves no folder behind."""
        absent = [path for path in (self.path.absolute(), *self.path.absolute().parents) if not path.exists()]
        nearest = absent[-1].parent if absent else self.path
        require(nearest.is_dir(), f"{nearest}: is a file. Name a folder as --output_dir.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / f"{SCRATCH}.lock", blocking=False).acquire()
        except Timeout as error:
            raise InputError(f"{self.path}: another run is using it. Wait for it, or stop it.") from error
        try:
            with lock:
                self._clear_scratch()  # Of a killed run.
                try:
                    yield
                finally:
                    self._clear_scratch()
                    (self.path / f"{SCRATCH}.lock").unlink(missing_ok=True)
        finally:
            with suppress(OSError):  # Unless it is empty.
                for path in absent:
                    path.rmdir()

    def check(self, command: str, inputs: Iterable[str]) -> None:
        """Refuse the folder if using it would lose anything that the user has not given up."""
        require(
            not (self.overwrite and self.resume), "Give --overwrite_output_dir or --resume_from_checkpoint, not both."
        )
        earlier = self._earlier_manifest().get("identity", {}).get("command", command)
        require(earlier == command, f"{self.path}: holds the output of `wuglab {earlier}`. Name another --output_dir.")
        resumable = ", --resume_from_checkpoint to go on" if CHECKPOINT in self.writes else ""
        require(
            self.overwrite or self.resume or not _entries(self.path),
            f"{self.path}: the output folder is not empty. Name another{resumable}, "
            "or add --overwrite_output_dir to replace what wuglab wrote there.",
        )
        ours = self._earlier_files()
        for entry in _entries(self.path):
            if entry not in ours and _listed_name(entry) in self.writes:
                raise InputError(
                    f"{entry}: wuglab did not write this, and would replace it. Name another --output_dir."
                )
        if self.overwrite and (foreign := self._foreign_files()):
            raise InputError(f"{self.path / min(foreign)}: wuglab did not write this, and would remove it. Move it.")
        doomed = {path.resolve() for path in ours} if self.overwrite else set()
        for name in inputs:
            path = Path(name).expanduser().resolve()
            if doomed & {path, path / "config.json", path / "tokenizer.json", *path.parents}:
                raise InputError(f"{name}: overwriting would remove this input. Name another --output_dir.")

    @property
    def waiting_room(self) -> Path:
        self._waiting.mkdir(exist_ok=True)
        return self._waiting

    def replace(self, identity: dict[str, Any]) -> None:
        """Once the first old file has gone, only renames follow, which need no space and no time."""
        new = _entries(self.waiting_room)
        names = {"files": [entry.name for entry in new], "contents": sorted(_inner_files(new))}
        write_json(self._waiting / MANIFEST, {"format": FORMAT, "identity": identity, **names})
        with _uninterrupted():
            self.discard(*reversed(self._earlier_files()))
            for entry in (self._waiting / MANIFEST, *new):
                _move(entry, self.path / entry.name)

    def claim(self, identity: dict[str, Any]) -> None:
        """Called after the inputs have passed their checks, so that a mistyped command removes nothing."""
        earlier = self._earlier_manifest() if self.resume else {}
        identity = json.loads(json.dumps(identity, default=str))
        anew = "start a new run from this model with --model_name_or_path"
        anew = anew if MODEL_FILES[0] in self.writes else "name another --output_dir"
        for name, value in identity.items() if earlier else ():
            was = earlier["identity"].get(name)
            require(
                was == value,
                f"{self.path}: cannot resume, because {name} was {was} and is now {value}. Repeat the first "
                f"command, or {anew}.",
            )
        if not earlier:
            self.discard(*reversed(self._earlier_files()))
            shutil.rmtree(self._discarded)
        files = sorted({*earlier.get("files", ()), *self.writes})
        identity = earlier.get("identity", {}) | identity
        self._record(format=FORMAT, identity=identity, files=files, foreign=sorted(self._foreign_files()))

    def admit(self) -> None:
        new = _entries(self.waiting_room)
        self._record(files=sorted({*self.manifest["files"], *(entry.name for entry in new)}))
        stale = _inner_files(self.path / entry.name for entry in new).difference(self.manifest["foreign"])
        with _uninterrupted():
            self.discard(self.path / RESULTS, *map(self.path.joinpath, stale))
            for entry in new:
                _move(entry, self.path / entry.name)
        shutil.rmtree(self._waiting)

    @contextmanager
    def staging(self, subfolder: str = "") -> Iterator[Path]:
        """For a library to save into while a run goes on. The files move in together at the end of the block."""
        yield self.waiting_room
        if subfolder:
            self.discard(self.path / subfolder)
            (self.path / subfolder).parent.mkdir(parents=True, exist_ok=True)
            self._waiting.replace(self.path / subfolder)
        else:
            self.admit()

    def close(self) -> None:
        """Narrow a claim to what was written, so that a later file is known to be someone else's."""
        written = self._earlier_files()
        contents = _inner_files(written).difference(self.manifest["foreign"])
        self._record(files=sorted(set(map(_listed_name, written))), contents=sorted(contents))

    def discard(self, *paths: Path) -> None:
        """Each is gone at once, so that no kill leaves a part of it. Its space is free at the end of the run."""
        self._discarded.mkdir(exist_ok=True)
        for path in filter(Path.exists, paths):
            path.rename(self._discarded / uuid.uuid4().hex)

    def last_checkpoint(self) -> Path | None:
        checkpoints = [entry for entry in _entries(self.path) if _listed_name(entry) == CHECKPOINT]
        whole = filter(is_whole_checkpoint, checkpoints)
        return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)

    def _clear_scratch(self) -> None:
        for folder in (self._waiting, self._discarded):
            shutil.rmtree(folder, ignore_errors=True)

    def _record(self, **entries: Any) -> None:
        if (manifest := self.manifest | entries) != self.manifest:
            write_json(self.path / MANIFEST, manifest)
        self.manifest = manifest

    def _earlier_manifest(self) -> dict[str, Any]:
        path = self.path / MANIFEST
        try:
            return json.loads(path.read_bytes()) if path.is_file() else {}
        except ValueError as error:
            raise InputError(f"{path}: is damaged. Name another --output_dir.") from error

    def _earlier_files(self) -> list[Path]:
        names = self._earlier_manifest().get("files", [])
        return [entry for entry in _entries(self.path) if _listed_name(entry) in names]

    def _foreign_files(self) -> set[str]:
        """Those that were put into a finished run's subfolders."""
        earlier, present = self._earlier_manifest(), _inner_files(self._earlier_files())
        return present - {*earlier["contents"]} if "contents" in earlier else present & {*earlier.get("foreign", ())}


def require_own_folder(folder: Path, what: str, allowed: Sequence[str] = ()) -> None:
    """Some commands go on in their own folder without being told to, so nothing else may pass for one."""
    names = {entry.name for entry in _entries(folder)}
    require(names <= set(allowed) or MANIFEST in names, f"{folder}: is not empty, and holds no {what}. Name another.")


def is_whole_checkpoint(folder: Path) -> bool:
    """Trainer writes its state last, so a kill leaves that file missing or cut short."""
    try:
        json.loads((folder / "trainer_state.json").read_bytes())
    except (OSError, ValueError):
        return False
    return (folder / "optimizer.pt").is_file()
