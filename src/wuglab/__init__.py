"""Train, transfer and probe language encoders on the Hugging Face stack."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wuglab.errors import InputError

if TYPE_CHECKING:
    from wuglab.methods.facts.filler import BlankFiller
    from wuglab.methods.grammar.scorer import Scorer
    from wuglab.methods.idioms.detector import IdiomDetector
    from wuglab.methods.idioms.matcher import IdiomMatcher
    from wuglab.methods.similarity.scorer import MetricScorer
    from wuglab.methods.syntax.parser import StructuralProbe
    from wuglab.methods.tasks.span_f1 import SpanF1
    from wuglab.methods.tasks.tagger import Tagger
    from wuglab.methods.tasks.wic import WordInContext

EVALUATE_MODULE = str(Path(__file__).parent / "methods/similarity/similarity_metric.py")

__all__ = [
    "EVALUATE_MODULE",
    "BlankFiller",
    "IdiomDetector",
    "IdiomMatcher",
    "InputError",
    "MetricScorer",
    "Scorer",
    "SpanF1",
    "StructuralProbe",
    "Tagger",
    "WordInContext",
]

_MODULES = {
    "BlankFiller": "facts.filler",
    "IdiomDetector": "idioms.detector",
    "IdiomMatcher": "idioms.matcher",
    "MetricScorer": "similarity.scorer",
    "Scorer": "grammar.scorer",
    "SpanF1": "tasks.span_f1",
    "StructuralProbe": "syntax.parser",
    "Tagger": "tasks.tagger",
    "WordInContext": "tasks.wic",
}


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `wuglab --help` and input checks should not pay.
    if name in _MODULES:
        return getattr(import_module(f"wuglab.methods.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'wuglab' has no attribute {name!r}")
