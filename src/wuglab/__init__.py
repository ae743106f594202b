"""Train, transfer and probe language encoders on the Hugging Face stack."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wuglab.errors import InputError

if TYPE_CHECKING:
    from wuglab.methods.grammar.scorer import Scorer

__all__ = ["InputError", "Scorer"]


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `wuglab --help` and input checks should not pay.
    if name == "Scorer":
        return import_module("wuglab.methods.grammar.scorer").Scorer
    raise AttributeError(f"module 'wuglab' has no attribute {name!r}")
