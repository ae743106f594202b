"""The two heads that transformers lacks, on top of its own classes, so that they save and load as those do.

Both give logits for each position, which is what lets the fast path skip the positions that are not needed.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers import MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING, PreTrainedConfig
from transformers.modeling_outputs import TokenClassifierOutput

from wuglab.errors import require

TAG_HEADS, INTENT_HEAD, SPAN_HEAD = ("classifier", "score"), "intent_classifier", "span_classifier"


def _tagger_class(config: PreTrainedConfig) -> Any:
    known = type(config) in MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING
    require(known, f"{config.name_or_path}: transformers has no tagger of type {config.model_type}. Use an encoder.")
    return MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING[type(config)]


def joint_class(config: PreTrainedConfig) -> Any:
    """The stock tagger with a second linear layer beside its last. The logits of `config.intents` follow the tags'."""
    return _joint_class(_tagger_class(config))


def span_class(config: PreTrainedConfig) -> Any:
    """One linear layer on the joined states of `config.num_spans` spans.

    A position's logits are [spans x classes]: what it would add to the result as each span's state.
    """
    return _span_class(_tagger_class(config))


@cache
def _joint_class(stock: Any) -> Any:
    class Joint(stock):
        def __init__(self, config: PreTrainedConfig) -> None:
            super().__init__(config)
            tag_head = next(head for name, head in self.named_children() if name in TAG_HEADS)
            self.intent_classifier = nn.Linear(tag_head.in_features, len(config.intents))
            tag_head.register_forward_hook(self._add_intents)
            self.post_init()

        def _add_intents(self, module: nn.Module, inputs: tuple[Tensor], tags: Tensor) -> Tensor:
            return torch.cat([tags, self.intent_classifier(inputs[0])], dim=-1)

    Joint.__name__ = stock.__name__  # It is saved as the architecture, and other tools can load it as that.
    return Joint


@cache
def _span_class(stock: Any) -> Any:
    class Spans(stock):
        def __init__(self, config: PreTrainedConfig) -> None:
            super().__init__(config)
            for name in [name for name, _ in self.named_children() if name != self.base_model_prefix]:
                delattr(self, name)
            self.span_classifier = nn.Linear(config.num_spans * config.hidden_size, config.num_labels)
            self.post_init()

        def forward(self, input_ids: Tensor, **inputs: Any) -> TokenClassifierOutput:
            states, spans = self.base_model(input_ids, **inputs).last_hidden_state, self.config.num_spans
            weight = self.span_classifier.weight.unflatten(1, (spans, -1)).transpose(0, 1).flatten(0, 1)
            bias = self.span_classifier.bias.repeat(spans) / spans
            return TokenClassifierOutput(logits=nn.functional.linear(states, weight, bias))

    Spans.__name__ = stock.__name__.replace("Token", "Span")
    return Spans
