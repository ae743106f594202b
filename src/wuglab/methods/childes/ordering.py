"""Transcripts in order of age. Their text waits on disk, so memory does not grow with the corpus."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from wuglab.data.childes.speech import Transcript
from wuglab.errors import require
from wuglab.methods.childes.selection import Selection

WAITING = pa.schema({"text": pa.string(), "role": pa.string(), "order": pa.int64()})
SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "age_days": pa.float64(),
        "role": pa.string(),
        "corpus": pa.string(),
        "transcript": pa.string(),
    }
)


class Part(NamedTuple):
    """What is kept of a transcript, or of some of its rows."""

    name: str
    corpus: str
    age_days: float | None
    rows: pa.RecordBatch
    counts: Counter[str]
    roles: set[str]  # Of all speakers, kept or not.
    database_id: str | None


def selected(transcript: Transcript, selection: Selection) -> Part:
    counts: Counter[str] = Counter()
    kept = selection.keep(transcript, counts)
    columns = [[f"{own.words} {own.mark}" for own in kept], [own.role for own in kept], [own.order for own in kept]]
    roles = {utterance.role for utterance in transcript.utterances}
    rows = pa.record_batch(columns, schema=WAITING)
    return Part(transcript.name, transcript.corpus, transcript.age_days, rows, counts, roles, transcript.database_id)


@dataclass
class _Entry:
    corpus: str
    age_days: float | None
    batches: list[int] = field(default_factory=list)


class AgeOrdered:
    """Youngest child first, then by name. Transcripts without an age come last."""

    def __init__(self, parts: Iterable[Part], scratch: Path, counts: Counter[str]) -> None:
        self.scratch, self.counts, self.roles = scratch, counts, set[str]()
        first_names: dict[tuple[str, float | None], str] = {}  # Exports of childes-db may overlap.
        entries: dict[str, _Entry] = {}
        with pa.ipc.new_file(str(scratch), WAITING) as file:
            for number, part in enumerate(parts):
                file.write_batch(part.rows)
                name = part.name
                if part.database_id:
                    name = first_names.setdefault((part.database_id, part.age_days), name)
                entry = entries.setdefault(name, _Entry(part.corpus, part.age_days))
                entry.batches += [number] * bool(len(part.rows))
                counts.update(part.counts)
                self.roles |= part.roles
        kept = [(name, entry) for name, entry in entries.items() if entry.batches]
        kept.sort(key=lambda item: (math.inf if item[1].age_days is None else item[1].age_days, item[0]))
        self.entries = dict(kept)
        counts.update(
            transcripts_read=len(entries),
            transcripts_kept=len(kept),
            transcripts_kept_without_age=sum(entry.age_days is None for _, entry in kept),
        )

    def splits(self, validation_share: float, seed: int) -> dict[str, list[str]]:
        """The names of each split's transcripts."""
        names = list(self.entries)
        if not validation_share:
            return {"train": names}
        require(len(names) > 1, "One transcript cannot be split. Leave out --validation_split_percentage.")
        size = min(max(1, round(validation_share * len(names))), len(names) - 1)
        held_out = set(sorted(names, key=lambda name: xxh3_64_intdigest(name.encode(), seed % 2**64))[:size])
        return {
            "train": [name for name in names if name not in held_out],
            "validation": [name for name in names if name in held_out],
        }

    def tables(self, names: Iterable[str]) -> Iterator[pa.Table]:
        """One for each transcript."""
        with pa.OSFile(str(self.scratch)) as source:
            file = pa.ipc.open_file(source)
            for name in names:
                entry = self.entries[name]
                rows = pa.Table.from_batches(map(file.get_batch, entry.batches))
                if len(entry.batches) > 1:
                    distinct = rows.group_by(rows.column_names, use_threads=False).aggregate([])
                    self.counts["dropped_duplicate"] += len(rows) - len(distinct)
                    rows = distinct
                rows = rows.sort_by("order")
                constants = pa.scalar(entry.age_days, pa.float64()), entry.corpus, name
                age, corpus, transcript = (pa.repeat(value, len(rows)) for value in constants)
                yield pa.table([rows["text"], age, rows["role"], corpus, transcript], schema=SCHEMA)
