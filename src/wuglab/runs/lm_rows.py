"""Which kind of rows a language model's flags lead to."""

from collections.abc import Mapping

from wuglab.engine.batches import total_batch_size
from wuglab.engine.training_arguments import TrainingArguments
from wuglab.methods.mlm.inputs import Inputs
from wuglab.methods.mlm.languages import LanguageRows
from wuglab.methods.mlm.masking import MaskingRule
from wuglab.methods.mlm.rows import RowOrder, StoredRows, StreamedRows
from wuglab.results.record import Score, score
from wuglab.runs.corpus import LanguageArguments

Rows = StoredRows | StreamedRows | LanguageRows


def training_rows(
    inputs: Mapping[str, Inputs], data: LanguageArguments, rule: MaskingRule, order: RowOrder, args: TrainingArguments
) -> Rows:
    if data.by_language:
        exponent = 1 if data.language_sampling_exponent is None else data.language_sampling_exponent
        run_length = args.per_device_train_batch_size if data.monolingual_batches else 1
        return LanguageRows(inputs, rule, order, exponent, run_length, data.streaming)
    if data.streaming:
        return StreamedRows(inputs[""], rule, order)
    return StoredRows(inputs[""], rule, order, total_batch_size(args))


def language_scores(rows: Rows) -> list[Score]:
    if not isinstance(rows, LanguageRows):
        return []
    shares = zip(rows.shares.items(), rows.sizes, strict=True)
    return [score(language, "train", "sampling_share", share, size) for (language, share), size in shares]
