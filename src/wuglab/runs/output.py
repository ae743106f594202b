"""The output folder: who may use it, and which of its files are wuglab's."""

import json
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from wuglab.data.files import visible_files
from wuglab.errors import InputError, require
from wuglab.results.files import PARTIAL, write_json
from wuglab.results.record import RESULTS

MANIFEST = ".wuglab.json"
FORMAT = 1
SCRATCH = PARTIAL + MANIFEST  # What starts so is unfinished, and counts as absent.
WAITING, DISCARDED = "waiting", "discarded"
CHECKPOINT = "checkpoint-N"  # In a list of names, it stands for all that are numbered so.
MODEL_FILES = ("config.json", "model.safetensors")
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")


def _listed_name(path: Path) -> str:
    return re.sub(r"^checkpoint-\d+$", CHECKPOINT, path.name.removeprefix(PARTIAL))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _move(source: Path, target: Path) -> None:
    """Into a folder that is there already, a file at a time, so that its other files stay."""
    if source.is_dir() and target.is_dir():
        for entry in source.iterdir():
            _move(entry, target / entry.name)
    else:
        source.replace(target)


class OutputFolder:
    """Its manifest lists the names that wuglab wrote or may write, and what a resumed run must have in common."""

    def __init__(self, path: Path, writes: Sequence[str], overwrite: bool, resume: bool) -> None:
        self.path, self.writes, self.overwrite, self.resume = path, list(writes), overwrite, resume
        self.manifest: dict[str, Any] = {}
        self._scratch, self._is_new = path / f"{SCRATCH}.{uuid.uuid4().hex}", not path.exists()
        self._foreign: set[str] = set()

    def check(self, command: str, inputs: Iterable[str]) -> None:
        """Refuse the folder if using it would lose anything that the user has not given up."""
        require(
            not (self.overwrite and self.resume), "Give --overwrite_output_dir or --resume_from_checkpoint, not both."
        )
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        require(nearest.is_dir(), f"{nearest}: is a file. Name a folder as --output_dir.")
        earlier = self._earlier_manifest().get("identity", {}).get("command", command)
        require(earlier == command, f"{self.path}: holds the output of `wuglab {earlier}`. Name another --output_dir.")
        resumable = ", --resume_from_checkpoint to go on" if CHECKPOINT in self.writes else ""
        require(
            self.overwrite or self.resume or not self._entries(),
            f"{self.path}: the output folder is not empty. Name another{resumable}, "
            "or add --overwrite_output_dir to replace what wuglab wrote there.",
        )
        ours = self._earlier_files()
        for entry in self._entries():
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

    def claim(self, identity: dict[str, Any]) -> None:
        """Called after the inputs have passed their checks, so that a mistyped command removes nothing."""
        earlier = self._earlier_manifest()
        identity = json.loads(json.dumps(identity, default=str))
        if self.resume and earlier:
            anew = "start a new run from this model with --model_name_or_path"
            anew = anew if MODEL_FILES[0] in self.writes else "name another --output_dir"
            for name, value in identity.items():
                was = earlier["identity"].get(name)
                require(
                    was == value,
                    f"{self.path}: cannot resume, because {name} was {was} and is now {value}. Repeat the first "
                    f"command, or {anew}.",
                )
        self._foreign, goes_on = self._foreign_files(), self.resume and earlier
        for path in () if goes_on else sorted(self._earlier_files(), key=lambda path: path.name != RESULTS):
            self.discard(path)
        for path in (self._scratch / DISCARDED, *set(self.path.glob(f"{SCRATCH}.*")) - {self._scratch}):
            _remove(path)  # With what killed runs left.
        files = sorted({*(earlier["files"] if goes_on else ()), *self.writes})
        self.manifest = {"format": FORMAT, "files": files, "identity": identity}
        write_json(self.path / MANIFEST, self.manifest)

    def discard(self, path: Path) -> None:
        """It is gone at once, so that no kill leaves a part of it. Its space is free at the end of the run."""
        (self._scratch / DISCARDED).mkdir(parents=True, exist_ok=True)
        if path.exists():
            path.rename(self._scratch / DISCARDED / uuid.uuid4().hex)

    @property
    def waiting_room(self) -> Path:
        """A hidden folder inside, for files that replace the earlier output only once they are all whole."""
        (self._scratch / WAITING).mkdir(parents=True, exist_ok=True)
        return self._scratch / WAITING

    def admit(self) -> None:
        """Move the waiting files into the claimed folder. The results mark a finished run, and so come last."""
        files = sorted(self.waiting_room.iterdir(), key=lambda file: file.name == RESULTS)
        self.manifest["files"] = sorted({*self.manifest["files"], *(file.name for file in files)})
        write_json(self.path / MANIFEST, self.manifest)
        self.discard(self.path / RESULTS)
        for file in files:
            _move(file, self.path / file.name)
        _remove(self.waiting_room)

    def close(self) -> None:
        """Narrow the manifest to what was written, so that a later file is known to be someone else's."""
        written = self._earlier_files()
        self.manifest["files"] = sorted(set(map(_listed_name, written)))
        self.manifest["contents"] = sorted(self._inner_files(written) - self._foreign)
        write_json(self.path / MANIFEST, self.manifest)

    def tidy(self) -> None:
        """A run that fails before it has claimed the folder leaves that as it was."""
        _remove(self._scratch)
        if self._is_new and not self.manifest:
            with suppress(OSError):  # It was never made, or something else has written there.
                self.path.rmdir()

    @contextmanager
    def staging(self, subfolder: str = "") -> Iterator[Path]:
        """For a library to save into while the run goes on. The files move in together at the end of the block."""
        yield self.waiting_room
        if subfolder:
            self.discard(self.path / subfolder)
            (self.path / subfolder).parent.mkdir(parents=True, exist_ok=True)
            self.waiting_room.replace(self.path / subfolder)
        else:
            self.admit()

    def last_checkpoint(self) -> Path | None:
        checkpoints = [entry for entry in self._entries() if _listed_name(entry) == CHECKPOINT]
        whole = filter(is_whole_checkpoint, checkpoints)
        return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)

    def _inner_files(self, entries: Iterable[Path]) -> set[str]:
        return {file.relative_to(self.path).as_posix() for entry in entries for file in visible_files(entry)}

    def _foreign_files(self) -> set[str]:
        """Those that were put into a finished run's subfolders."""
        contents = self._earlier_manifest().get("contents")
        return set() if contents is None else self._inner_files(self._earlier_files()).difference(contents)

    def _entries(self) -> list[Path]:
        return sorted(entry for entry in self.path.glob("*") if not entry.name.startswith(SCRATCH))

    def _earlier_manifest(self) -> dict[str, Any]:
        path = self.path / MANIFEST
        try:
            return json.loads(path.read_bytes()) if path.is_file() else {}
        except ValueError as error:
            raise InputError(f"{path}: is damaged. Name another --output_dir.") from error

    def _earlier_files(self) -> list[Path]:
        names = self._earlier_manifest().get("files", [])
        return [entry for entry in self._entries() if _listed_name(entry) in names]


def require_own_folder(folder: Path, what: str, allowed: Sequence[str] = ()) -> None:
    """Some commands go on in their own folder without being told to, so nothing else may pass for one."""
    names = {entry.name for entry in folder.glob("*") if not entry.name.startswith(SCRATCH)}
    require(names <= set(allowed) or MANIFEST in names, f"{folder}: is not empty, and holds no {what}. Name another.")


def is_whole_checkpoint(folder: Path) -> bool:
    """Trainer writes its state last, so a kill leaves that file missing or cut short."""
    try:
        json.loads((folder / "trainer_state.json").read_bytes())
    except (OSError, ValueError):
        return False
    return (folder / "optimizer.pt").is_file()
