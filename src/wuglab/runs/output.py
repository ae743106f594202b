"""The output folder: who may use it, and which of its files are wuglab's."""

import json
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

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


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class OutputFolder:
    """Its manifest lists the names that wuglab wrote or may write, and what a resumed run must have in common."""

    def __init__(self, path: Path, writes: Sequence[str], overwrite: bool, resume: bool) -> None:
        self.path, self.writes, self.overwrite, self.resume = path, list(writes), overwrite, resume
        self.manifest: dict[str, Any] = {}
        self._waiting, self._is_new = path / f"{SCRATCH}.{uuid.uuid4().hex}", not path.exists()

    @property
    def waiting_room(self) -> Path:
        """A hidden folder inside, for files that replace the earlier output only once they are all whole."""
        self._waiting.mkdir(parents=True, exist_ok=True)
        return self._waiting

    def admit(self) -> None:
        """Move the waiting files into the folder, which has been claimed."""
        files = sorted(self.waiting_room.iterdir(), key=lambda file: file.name == RESULTS)
        self.manifest["files"] = sorted({*self.manifest["files"], *(file.name for file in files)})
        write_json(self.path / MANIFEST, self.manifest)
        for file in files:
            if file.is_dir():
                _remove(self.path / file.name)
            file.replace(self.path / file.name)
        self._waiting.rmdir()

    def tidy(self) -> None:
        """A run that fails before it has claimed the folder leaves that as it was."""
        _remove(self._waiting)
        if self._is_new and not self.manifest:
            with suppress(OSError):  # It was never made, or something else has written there.
                self.path.rmdir()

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
        removed = [] if self.resume and earlier else self._earlier_files()
        of_killed_runs = (path for path in self.path.glob(f"{SCRATCH}.*") if path != self._waiting)
        for path in (self.path / RESULTS, *removed, *of_killed_runs):  # The first marks a finished run.
            _remove(path)
        kept = earlier["files"] if self.resume and earlier else []
        self.manifest = {"format": FORMAT, "files": sorted({*kept, *self.writes}), "identity": identity}
        write_json(self.path / MANIFEST, self.manifest)

    @contextmanager
    def staging(self, subfolder: str = "") -> Iterator[Path]:
        """For a library to save into while the run goes on. The files move in together at the end of the block."""
        yield self.waiting_room
        if subfolder:
            _remove(self.path / subfolder)
            (self.path / subfolder).parent.mkdir(parents=True, exist_ok=True)
            self._waiting.replace(self.path / subfolder)
        else:
            self.admit()

    def last_checkpoint(self) -> Path | None:
        checkpoints = [entry for entry in self._entries() if _listed_name(entry) == CHECKPOINT]
        whole = filter(is_whole_checkpoint, checkpoints)
        return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)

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
