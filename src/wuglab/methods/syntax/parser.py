"""A saved probe as a parser of new sentences."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from wuglab.data.treebanks import MAX_WORDS
from wuglab.engine.loading import Checkpoint, default_device
from wuglab.errors import require
from wuglab.methods.syntax.probes import DepProbe, Example, LabelProbe
from wuglab.methods.syntax.saving import SavedProbe
from wuglab.methods.syntax.trees import Edge, by_length, spanning_trees
from wuglab.methods.syntax.vectors import ModelVectors


@dataclass
class Parse:
    """What the kind of probe gives. Edges count words from 0, and heads as CoNLL-U does."""

    words: list[str]
    edges: list[Edge] | None = None
    distances: np.ndarray | None = None
    depths: list[float] | None = None
    heads: list[int] | None = None
    labels: list[str] | None = None  # Relations, or a label probe's classes.


class StructuralProbe:
    """`StructuralProbe(folder).parse(["The dog sleeps ."])`. `model` replaces the name that it saved."""

    def __init__(
        self,
        probe: str | os.PathLike[str],
        model: str | os.PathLike[str] | None = None,
        *,
        device: str | torch.device | None = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        saved = SavedProbe.load(os.fspath(probe), revision)
        name = os.fspath(model) if model else saved.model["name"]
        require(name, f"{probe}: does not know where its model is. Name that: StructuralProbe(probe, model).")
        checkpoint = Checkpoint(str(name), None if model else saved.model["revision"], trust_remote_code)
        device = device or default_device()
        self.vectors = ModelVectors(checkpoint, saved.vectors, saved.seed, device, saved.model["tokenizer"])
        self.probe = saved.probe.to(device)
        require(self.vectors.width == self.probe.shape.width, f"{name}: has another width than the probe's model.")

    @torch.no_grad()
    def parse(self, sentences: Iterable[str | Sequence[str]]) -> list[Parse]:
        """A sentence is a list of words, or text with spaces between them. Punctuation is attached like any word."""
        listed = [sentences] if isinstance(sentences, str) else sentences
        parses = [Parse(own.split() if isinstance(own, str) else list(own)) for own in listed]
        require(
            all(0 < len(own.words) <= MAX_WORDS for own in parses), f"A sentence needs from 1 to {MAX_WORDS:,} words."
        )
        states = list(zip(*self.vectors.encode([own.words for own in parses], self.probe.shape.layers), strict=True))
        for group in by_length([len(own.words) for own in parses]):
            self._fill([parses[index] for index in group], [Example(states[index]) for index in group])
        return parses

    def _fill(self, parses: list[Parse], examples: list[Example]) -> None:
        output, probe = self.probe(examples).cpu().numpy(), self.probe
        found: dict[str, Iterable]
        if isinstance(probe, LabelProbe):
            found = {"labels": np.array(probe.shape.classes)[output.argmax(1).reshape(len(parses), -1)].tolist()}
        elif probe.shape.task == "depth":
            found = {"depths": output.tolist()}
        else:
            found = {"distances": output, "edges": spanning_trees(output, np.zeros(output.shape[:2], bool))}
        if isinstance(probe, DepProbe):
            heads, relations = probe.decode(examples, output)
            found |= {"heads": (heads + 1).tolist(), "labels": relations}
        for name, values in found.items():
            for parse, value in zip(parses, values, strict=True):
                setattr(parse, name, value)
