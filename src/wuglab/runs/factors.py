"""The four factors of a set of pairs: their flags, their inputs, and their division over cores."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from tqdm.auto import tqdm

from wuglab.data.files import existing_file
from wuglab.data.lines import read_filled_lines
from wuglab.data.sentence_pairs import Pair, plain_key, read_translations
from wuglab.data.vectors import read_vectors, write_vectors
from wuglab.errors import require
from wuglab.methods.similarity import morphology
from wuglab.methods.similarity.lexical import bleu1, lex, words
from wuglab.methods.similarity.other_metrics import Values
from wuglab.methods.similarity.parsing import Parse, parse, require_language, spacy_model
from wuglab.methods.similarity.scorer import MetricScorer
from wuglab.methods.similarity.settings import FACTORS
from wuglab.methods.text import letters
from wuglab.options import option
from wuglab.results.files import write_json_lines
from wuglab.runs.metrics import PairFileArguments
from wuglab.runs.workers import in_parallel

logger = logging.getLogger(__name__)

VECTORS, LEXICON, TRANSLATIONS = "mor_vectors.txt", "mor_lexicon.txt", "translations.jsonl"
BLOCK = 500

Text = tuple[str, str]  # Its language, and the text.


@dataclass
class FactorArguments:
    """Factors"""

    factors: list[str] | None = option(None, "Of sem, syn, lex and mor; or none. Unset: all that the pairs allow.")
    lowercase: bool = option(False, "LEX ignores letter case.")
    translations_file: str | None = option(None, "For LEX across languages: a table of source and translation.")
    translation_model: str | None = option(None, "In its place, such as Helsinki-NLP/opus-mt-de-en.")
    translation_prefix: str = option("", "Put before each text, as T5 needs.")
    translation_codes: list[str] | None = option(None, "The source's and the target's, as NLLB needs.")
    lex_translation: Literal["sentence", "word"] = option("sentence", "Translate the source whole, or word by word.")
    vectors_file: str | None = option(None, f"An earlier run's {VECTORS}. MOR then depends on no other pair.")
    lexicon_file: str | None = option(None, "A word and its neighbour on each line, in place of a drawn lexicon.")

    def __post_init__(self) -> None:
        for name in self.factors or ():
            require(name.lower() in (*FACTORS, "none"), f"--factors {name}: choose from {', '.join(FACTORS)}.")

    def translate(self, scorer: MetricScorer, texts: Iterable[str]) -> dict[str, str]:
        require(self.translation_model, "Translating needs --translation_model.")
        from wuglab.methods.similarity.translation import translate

        checkpoint = scorer.checkpoint(str(self.translation_model))
        return translate(checkpoint, texts, self.translation_prefix, self.translation_codes, scorer.own_device())


@dataclass
class Factors:
    args: FactorArguments
    data: PairFileArguments
    pairs: Sequence[Pair]
    scorer: MetricScorer
    encoding: str
    seed: int
    cores: int
    savers: dict[str, Callable[[Path], object]] = field(default_factory=dict)  # Of what can be reused, by file name.

    def __post_init__(self) -> None:
        self.across = self.scorer.uses_source(self.pairs)
        languages = [pair.source_language if self.across else pair.target_language for pair in self.pairs]
        self.names = [name for name in FACTORS if name in map(str.lower, self.args.factors or FACTORS)]
        undefined = {
            "sem": all(pair.human is None for pair in self.pairs) and "the pairs have no score",
            "mor": "zh" in {*languages, *(pair.target_language for pair in self.pairs)} and "Chinese has no morphology",
        }
        for name in filter(undefined.get, list(self.names)):
            require(not self.args.factors, f"--factors {name}: {undefined[name]}. Leave it out.")
            logger.info("There is no %s: %s.", name.upper(), undefined[name])
            self.names.remove(name)
        parsed = {"syn", "mor"} & {*self.names} and not self.data.parses_file
        require(None not in languages or not parsed, "Name the language of src with --source_language, or a column lp.")
        translated = self.args.translations_file or self.args.translation_model or not self.across
        mend = "Give --translations_file or --translation_model, or leave lex out of --factors."
        require(translated or "lex" not in self.names, f"LEX across languages needs translations. {mend}")
        self.sides: list[list[Text]] = [
            [(pair.target_language, pair.candidate) for pair in self.pairs],
            [(code or "", text) for code, text in zip(languages, self.scorer.others(self.pairs), strict=True)],
        ]
        for side in self.sides if self.names not in ([], ["sem"]) else ():
            # A language that was named is believed.
            named = self.data.target_language or any(pair.row.label("lp") for pair in self.pairs)
            for code in () if named else sorted({code for code, _ in side}):
                require_language((text for own, text in side if own == code), code)

    def compute(self) -> dict[str, Values]:
        return {name: getattr(self, name)() for name in self.names}

    def sem(self) -> Values:
        return [pair.human for pair in self.pairs]

    def syn(self) -> Values:
        heads = [[(own := self.parses[text]) and own.heads for text in both] for both in zip(*self.sides, strict=True)]
        return self._spread(_syn_of, heads, "Comparing trees")

    def lex(self) -> Values:
        both = [(candidate, other) for (_, candidate), (_, other) in zip(*self.sides, strict=True)]
        if not self.across:
            return [lex(other, candidate, self.args.lowercase) for candidate, other in both]
        known, found = self._translations([other for _, other in both]), Values()
        for candidate, source in both:
            reference = words(own, True) if isinstance(own := known.get(plain_key(source)), str) else own
            found.append(None if reference is None else bleu1(reference, words(candidate, True), self.args.lowercase))
        return found

    def mor(self) -> Values:
        if self.args.vectors_file:
            vectors = read_vectors(existing_file(self.args.vectors_file), self.encoding)
        else:
            lexicon = self._lexicon()
            logger.info("Training word vectors.")
            vectors = morphology.train_vectors((text for side in self.sides for _, text in side), self.seed)
            vectors = morphology.retrofit(vectors, lexicon)
            self.savers[VECTORS] = partial(write_vectors, vectors=vectors)
            self.savers[LEXICON] = lambda path: _write_lexicon(path, lexicon)
        return [morphology.mor(vectors, [text for _, text in both]) for both in zip(*self.sides, strict=True)]

    @cached_property
    def parses(self) -> dict[Text, Parse | None]:
        texts, found = sorted({text for side in self.sides for text in side}), dict[Text, Parse | None]()
        if self.data.parses_file:
            given = self.data.given_parses(self.encoding)
            return {text: given.get(letters(text[1])) for text in texts}
        models = {code: self.data.spacy_model(code) for code, _ in texts}
        for name in models.values():
            spacy_model(name)  # A missing one fails now, and the workers inherit the others.
        for code, name in models.items():
            own = [text for text in texts if text[0] == code]
            found.update(
                zip(own, self._spread(partial(parse, name), [text for _, text in own], "Parsing"), strict=True)
            )
        return found

    def _lexicon(self) -> morphology.Lexicon:
        if name := self.args.lexicon_file:
            lines = [(number, line.split()) for number, line in read_filled_lines(existing_file(name), self.encoding)]
            for number, own in lines:
                require(len(own) > 1, f"{name}, line {number}: has one word. Write a word and its neighbour.")
            return [(own[0], other) for _, own in lines for other in own[1:]]
        own_side, other_side = ([tree for text in set(side) if (tree := self.parses[text])] for side in self.sides)
        if self.across:
            return morphology.draw_lexicon(own_side, other_side, self.seed)
        return morphology.draw_lexicon(own_side + other_side, own_side + other_side, self.seed)

    def _translations(self, sources: Sequence[str]) -> dict[str, Any]:
        by_word = self.args.lex_translation == "word"
        if self.args.translations_file:
            return read_translations(existing_file(self.args.translations_file), by_word, self.encoding)
        if by_word:
            each = self.args.translate(self.scorer, (word for text in sources for word in words(text, True)))
            found = {text: " ".join(new for word in words(text, True) for new in words(each[word])) for text in sources}
        else:
            found = self.args.translate(self.scorer, sources)
        rows = [
            {"source": text, "word_by_word" if by_word else "translation": own} for text, own in found.items() if own
        ]
        self.savers[TRANSLATIONS] = partial(write_json_lines, rows=rows)
        return {plain_key(text): own.split() if by_word else own for text, own in found.items() if own}

    def _spread(self, work: Callable[[Any], list[Any]], items: Sequence[Any], title: str) -> list[Any]:
        blocks = [items[start : start + BLOCK] for start in range(0, len(items), BLOCK)]
        parts = tqdm(in_parallel(work, blocks, self.cores), title, len(blocks), unit="block", disable=None, delay=2)
        return [value for part in parts for value in part]


def _syn_of(block: Sequence[Sequence[Any]]) -> Values:
    from wuglab.methods.similarity.syntactic import syn  # From an extra.

    return [syn(*both) for both in block]


def _write_lexicon(path: Path, lexicon: morphology.Lexicon) -> None:
    path.write_text("".join(f"{word} {other}\n" for word, other in lexicon), encoding="utf-8")
