"""Retrieve facts from a masked language model, with answers of several tokens: X-FACTR or your own table.

    wuglab facts --model_name_or_path MODEL --dataset_name X-FACTR/data --languages en fr --output_dir OUT
    wuglab facts --model_name_or_path MODEL --test_file facts.csv --decoding independent confidence --output_dir OUT

A table has the columns subject, object and template, and perhaps aliases, language, relation and id.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wuglab.data.facts import Relation, XFactr, limited, read_fact_table
from wuglab.data.files import existing_file
from wuglab.data.sample_facts import fact_sample
from wuglab.errors import InputError, require
from wuglab.methods.facts.filler import BlankFiller, DecodingRules
from wuglab.methods.facts.grammar import Grammar, grammar_of
from wuglab.methods.facts.retrieval import predictions
from wuglab.methods.facts.scores import add_weights, fact_scores
from wuglab.methods.facts.templates import Template
from wuglab.options import option, require_at_least
from wuglab.reports.facts import language_table
from wuglab.reports.tables import as_text
from wuglab.results.record import ALL, PREDICTIONS
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments, ScorerArguments
from wuglab.runs.run import start_run

logger = logging.getLogger(__name__)


@dataclass
class FactArguments:
    """Facts"""

    dataset_name: str | None = option(None, "The data folder of X-FACTR, or a Hub dataset of its files.")
    dataset_revision: str | None = option(None, "A branch, tag or commit on the Hub.")
    test_file: str | None = option(None, "In its place: a table of your own.")
    template: str | None = option(None, "In place of a table's own, such as '[X] was born in [Y].'")
    languages: list[str] | None = option(
        None,
        "Unset: all. A table that names none is in the one given, or English. Also --eval_languages.",
        aliases=["--eval_languages"],
    )
    relations: list[str] | None = option(None, "Such as P19 P36. Unset: all.")
    max_facts: int | None = option(None, "For each relation and language: a random subset, the same for any model.")
    decoding: list[str] | None = option(None, "Any of independent, confidence and left_to_right. Unset: confidence.")
    rules_file: list[str] | None = option(None, "Your own language rules, each named like de.yaml.")
    empty_as_zero: bool = option(False, "As in X-FACTR's scorer, a relation without such facts enters a mean as 0.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_facts")
        self.decoding = list(dict.fromkeys(self.decoding or ["confidence"]))

    def read(self, encoding: str, counts: Counter[str]) -> list[Relation]:
        require(bool(self.dataset_name) != bool(self.test_file), "Give --dataset_name or --test_file, or try --sample.")
        if self.dataset_name:
            data = XFactr(self.dataset_name, encoding, self.dataset_revision)
            languages, names = self.chosen("languages", data.languages), self.chosen("relations", list(data.prompts))
            return list(data.relations(languages, names, self.max_facts, counts))
        found = read_fact_table(
            existing_file(str(self.test_file)), encoding, self.template, (self.languages or ["en"])[0]
        )
        languages = self.chosen("languages", [own.language for own in found])
        names = self.chosen("relations", [own.name for own in found])
        require(ALL not in languages, f"{self.test_file}: the set {ALL} is the mean. Rename that language.")
        return limited([own for own in found if own.language in languages and own.name in names], self.max_facts)

    def chosen(self, flag: str, offered: Sequence[str]) -> list[str]:
        known = {name.casefold(): name for name in offered}
        for name in getattr(self, flag) or ():
            require(name.casefold() in known, f"--{flag} {name}: the data has only {' '.join(known.values())}.")
        return list(dict.fromkeys(known[name.casefold()] for name in getattr(self, flag) or offered))

    def grammar(self, language: str) -> Grammar:
        return grammar_of(language, tuple(map(existing_file, self.rules_file or ())))


def sound(relations: list[Relation], args: FactArguments, counts: Counter[str]) -> Iterator[tuple[Relation, Template]]:
    for own in relations:
        grammar = args.grammar(own.language)
        try:
            yield own, Template(own.template, grammar)
        except InputError as error:
            logger.warning("Skipping the template of %s in %s, %r: %s.", own.name, own.language, own.template, error)
            counts[f"broken_template:{own.language}:{own.name}"] += 1
            counts["facts_with_broken_templates"] += len(own.facts)


def main() -> None:
    groups = parse_arguments(__doc__, FactArguments, DecodingRules, ScorerArguments, OutputArguments, RunArguments)
    args, rules, model_args, _, run_args = groups

    with start_run(*groups, writes=[PREDICTIONS]) as run:
        rules.check(args.decoding)
        if run_args.sample and not args.dataset_name:
            args.test_file = args.test_file or fact_sample()
        counts = run.results.counts
        relations = list(sound(args.read(run_args.encoding, counts), args, counts))
        require(any(own.facts for own, _ in relations), "No fact has a sound template and labels. See the warnings.")
        grammars = {own.language: template.grammar for own, template in relations}
        run.settings["inflectors"] = {name: own.inflector for name, own in grammars.items() if len(own.known_cases) > 1}

        filler = BlankFiller(model_args.load_scorer())
        items = predictions(filler, relations, args.decoding, rules, counts)
        counts.update(filler.counts)
        add_weights(items)
        run.save_predictions(items)
        run.results.scores += fact_scores(items, args.empty_as_zero)
        run.summary = as_text(language_table({"": run.results.scores}))


if __name__ == "__main__":
    main()
