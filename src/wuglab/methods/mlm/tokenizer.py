"""Training a tokenizer: byte-level BPE (Radford et al., 2019) or SentencePiece unigram (Kudo, 2018)."""

import io
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

import sentencepiece
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerBase

from wuglab.data.cache import cached_folder
from wuglab.engine.tokenizers import wrap_tokenizer
from wuglab.errors import InputError, first_line
from wuglab.methods.mlm.sentences import Sentences
from wuglab.options import option, require_at_least

logger = logging.getLogger(__name__)

SPECIAL_TOKENS = ("<mask>", "<pad>", "<unk>", "<s>", "</s>")  # In BabyBERTa's order.
BOUNDED_SENTENCES = 1_000_000


@dataclass(frozen=True)
class TokenizerSettings:
    """A new tokenizer"""

    tokenizer_type: Literal["bpe", "unigram"] = option("bpe", "Byte-level BPE or SentencePiece unigram.")
    vocab_size: int = option(8192, "At most this many entries, with 256 bytes and 5 special tokens among them.")
    min_frequency: int = option(2, "BPE merges only pairs that occur this often.")
    lowercase: bool = option(False, "Lower-case all text that the tokenizer gets.")
    add_prefix_space: bool = option(True, "Treat a text's first word like any other.")
    max_tokenizer_sentences: int | None = option(None, "Learn from the first so many. Unset: all; of a stream, 1M.")

    def __post_init__(self) -> None:
        require_at_least(256 + len(SPECIAL_TOKENS), self, "vocab_size")
        require_at_least(1, self, "min_frequency", "max_tokenizer_sentences")


def train_tokenizer(sentences: Sentences, settings: TokenizerSettings, streamed: bool) -> PreTrainedTokenizerBase:
    limit = settings.max_tokenizer_sentences or (BOUNDED_SENTENCES if streamed else None)

    def build(folder: Path) -> None:
        logger.info("Training a tokenizer on %s.", sentences.corpus.name)
        train = _train_bpe if settings.tokenizer_type == "bpe" else _train_unigram
        failures: list[InputError] = []
        try:
            backend = train(_recording_failure(islice(sentences.read(), limit), failures), settings)
        finally:
            if failures:
                raise failures[0]
        # Without lstrip, "a <mask>" would get a token for the space, which training never shows before a mask.
        backend.add_special_tokens([AddedToken(text, lstrip=text == "<mask>", special=True) for text in SPECIAL_TOKENS])
        end, start = ((token, SPECIAL_TOKENS.index(token)) for token in ("</s>", "<s>"))
        backend.post_processor = processors.RobertaProcessing(
            end, start, trim_offsets=settings.tokenizer_type == "bpe", add_prefix_space=settings.add_prefix_space
        )
        (folder / "tokenizer.json").write_text(backend.to_str(), encoding="utf-8")

    folder = cached_folder("tokenizers", [sentences.identity(), vars(settings), limit], build)
    return wrap_tokenizer(Tokenizer.from_file(str(folder / "tokenizer.json")))


def _recording_failure(sentences: Iterable[str], failures: list[InputError]) -> Iterator[str]:
    """The native trainers replace an exception from their input with one of their own."""
    try:
        yield from sentences
    except InputError as error:
        failures.append(error)


def _train_bpe(sentences: Iterator[str], settings: TokenizerSettings) -> Tokenizer:
    backend = Tokenizer(models.BPE())
    if settings.lowercase:
        backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=settings.add_prefix_space)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=settings.vocab_size,
        min_frequency=settings.min_frequency,
        special_tokens=list(SPECIAL_TOKENS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(sentences, trainer)
    # Training registers the special tokens without their options, and they cannot be changed afterwards.
    trained = Tokenizer(backend.model)
    trained.normalizer, trained.pre_tokenizer = backend.normalizer, backend.pre_tokenizer
    trained.decoder = backend.decoder
    return trained


def _train_unigram(sentences: Iterator[str], settings: TokenizerSettings) -> Tokenizer:
    steps = [normalizers.NFKC(), normalizers.Replace(Regex(r"\s+"), " ")]
    normalizer = normalizers.Sequence([*steps, normalizers.Lowercase()] if settings.lowercase else steps)
    model = io.BytesIO()
    try:
        sentencepiece.set_random_generator_seed(0)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=map(normalizer.normalize_str, sentences),
            model_writer=model,
            vocab_size=settings.vocab_size - len(SPECIAL_TOKENS) + 1,  # It counts <unk> itself.
            hard_vocab_limit=False,
            byte_fallback=True,
            bos_id=-1,
            eos_id=-1,
            normalization_rule_name="identity",
            add_dummy_prefix=settings.add_prefix_space,
            input_sentence_size=BOUNDED_SENTENCES,  # It holds its sentences in memory, so it samples from more.
            max_sentence_length=2**30,
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        cause = first_line(error).rpartition("] ")[2]
        raise InputError(f"No unigram model fits this corpus ({cause}). Raise --vocab_size or use bpe.") from error
    trained = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = [(trained.id_to_piece(index), trained.get_score(index)) for index in range(1, len(trained))]
    vocabulary = [(token, 0.0) for token in SPECIAL_TOKENS] + pieces
    backend = Tokenizer(models.Unigram(vocabulary, SPECIAL_TOKENS.index("<unk>"), byte_fallback=True))
    backend.normalizer = normalizer
    scheme = "always" if settings.add_prefix_space else "never"
    # Cutting after "<" keeps a literal "<mask>" or "<0x41>" from matching the entry of that name.
    cut = pre_tokenizers.Split("<", "merged_with_previous")
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Metaspace(prepend_scheme=scheme), cut])
    backend.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace(prepend_scheme=scheme)])
    return backend
