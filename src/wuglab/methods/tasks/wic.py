"""Words in context: has a word the same sense in two sentences?"""

from collections import Counter
from collections.abc import Iterable, Sequence

from transformers import PreTrainedModel

from wuglab.data.tasks.wic import LABEL_NAMES, WordPair, checked_pair
from wuglab.engine.loading import Checkpoint
from wuglab.errors import require
from wuglab.methods.tasks.spans import Marked, SpanClassifier
from wuglab.methods.tasks.task import Evaluation
from wuglab.methods.tasks.transfer import majority_baseline, share

SPANS = 2

Side = tuple[str, int, int]


def marked(pairs: Iterable[WordPair]) -> list[Marked]:
    return [
        Marked(own.place, [(own.sentence1, own.start1, own.end1), (own.sentence2, own.start2, own.end2)], own.label)
        for own in pairs
    ]


class WordInContext(SpanClassifier):
    """`WordInContext(folder_or_hub_id).predict([(("The bank shut.", 4, 8), ("Muddy banks.", 6, 11))])`."""

    metrics = ("accuracy",)

    @classmethod
    def load(cls, checkpoint: Checkpoint) -> PreTrainedModel:
        model = super().load(checkpoint)
        require(
            list(model.config.id2label.values()) == LABEL_NAMES,
            f"{checkpoint.name}: was not trained on pairs. Name a WiC model.",
        )
        return model

    def predict(self, pairs: Iterable[tuple[Side, Side]]) -> list[float]:
        """The probability of the same sense. A side is a sentence, and its word's start and end in characters."""
        checked = (checked_pair(f"Pair {number}", None, sides) for number, sides in enumerate(pairs))
        return self.probabilities(marked(checked), Counter())[:, 1].tolist()

    def __call__(self, pairs: Sequence[WordPair]) -> Evaluation:
        result = Evaluation()
        for pair, same in zip(pairs, self.probabilities(marked(pairs), result.counts)[:, 1].tolist(), strict=True):
            predicted = int(same > 0.5)
            tally = {"correct": int(predicted == pair.label), "total": 1} if pair.labelled else {}
            content = dict(zip(pair._fields[1:-1], pair[1:-1], strict=True))
            result.predictions.append(
                content | {"gold": pair.label, "predicted": predicted, "probability": same, "tally": tally}
            )
        if scored := [item for item in result.predictions if item["tally"]]:
            result.measures.append(share("accuracy", [item["tally"]["correct"] for item in scored]))
            result.measures.append(majority_baseline([item["gold"] for item in scored]))
        return result
