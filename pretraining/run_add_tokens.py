"""Add expressions to a model as single tokens: at random, from their subwords or contexts, or from a file.

    wuglab add-tokens --model_name_or_path MODEL --corpus_name CORPUS --init contexts --output_dir OUT
    wuglab lm --config idiom_mlm --model_name_or_path OUT --dataset_name OUT/data --output_dir TRAINED

CORPUS is the output of `wuglab idiom-corpus`. OUT is a model, with that corpus in OUT/data, rewritten with the tokens.
"""

import logging
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import torch
from transformers import PreTrainedModel

from wuglab.data.dataset_folder import DATA
from wuglab.data.files import existing_file
from wuglab.data.idiom_corpus import Sentence, read_hits, read_sentences, write_sentences
from wuglab.data.idiom_lists import listed_usages
from wuglab.data.tasks.synthetic_idioms import idiom_sample
from wuglab.data.vectors import read_vectors
from wuglab.errors import require
from wuglab.methods.idioms.contexts import Context, rows_from_contexts
from wuglab.methods.idioms.naming import Naming, Placement, token_name, with_tokens
from wuglab.methods.idioms.tokens import absent_tokens, add_tokens, random_row
from wuglab.options import option, require_at_least
from wuglab.results.record import ALL, score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import DeviceModelArguments, OutputArguments, RunArguments
from wuglab.runs.output import MODEL_FILES, TOKENIZER_FILES
from wuglab.runs.resources import join_processes
from wuglab.runs.run import start_run

logger = logging.getLogger(__name__)

TOKENS = "tokens.csv"


@dataclass
class TokenArguments:
    """Tokens"""

    idioms: list[str] | None = option(None, "MAGPIE's folder or files, a table with `idiom`, or an idiom on each line.")
    corpus_name: str | None = option(None, "The output of `wuglab idiom-corpus`. Its idioms are added too.")
    idiom_tokens: Naming = option("dictionary", "A token for each dictionary form (option 1), or each wording (2).")
    token_placement: Placement = option("replace", "In the corpus: in place of the words, or after them.")
    init: Literal["subwords", "random", "contexts", "file"] = option(
        "subwords", "The last two leave a token without contexts or vector the mean of its subwords."
    )
    max_contexts: int = option(20, "Sentences for each token.")
    max_words: int = option(4000, "One-token words on which the map from form and contexts is fitted.")
    vectors_file: str | None = option(None, "In word2vec's text format. A name is an idiom or its token.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_contexts", "max_words")
        require(self.corpus_name or self.init != "contexts", "--init contexts needs --corpus_name.")
        require(bool(self.vectors_file) == (self.init == "file"), "Give --init file and --vectors_file together.")

    def wordings(self, encoding: str) -> list[str]:
        usages = listed_usages(self.idioms or (), encoding)
        own = [usage.sentence[slice(*usage.span)].strip() if usage.span else usage.idiom for usage in usages]
        listed = own if self.idiom_tokens == "surface" else [usage.idiom for usage in usages]
        return listed + (list(read_hits(self.corpus_name)) if self.corpus_name else [])


def file_rows(args: TokenArguments, encoding: str, tokens: dict[str, str]) -> dict[str, torch.Tensor]:
    """The study wrote its names as IDlielowID, or as <BERTRAM:IDlielowID>."""
    rows = {}
    for label, vector in read_vectors(existing_file(str(args.vectors_file)), encoding).items():
        name = token_name(label.removeprefix("<BERTRAM:"))
        rows[name if name in tokens else name[2:-2]] = torch.from_numpy(vector)
    require(rows.keys() & tokens.keys(), f"{args.vectors_file}: names none of the idioms. Check the file.")
    return {name: row for name, row in rows.items() if name in tokens}


def main() -> None:
    groups = parse_arguments(__doc__, TokenArguments, DeviceModelArguments, OutputArguments, RunArguments)
    args, model_args, output, run_args = groups

    with start_run(*groups, writes=[*MODEL_FILES, *TOKENIZER_FILES, DATA, TOKENS]) as run:
        if not run.is_main:
            return
        if run_args.sample and not args.corpus_name:
            args.idioms = args.idioms or [str(idiom_sample())]
        tokens = {token_name(words): words for words in sorted(args.wordings(run_args.encoding), reverse=True)}
        require(tokens, "There are no idioms. Give --idioms or --corpus_name, or try --sample.")
        sentences, rewritten = read_sentences(args.corpus_name) if args.corpus_name else [], list[Sentence]()
        contexts, uses = dict[str, list[Context]](), Counter[str]()
        for text, hits in sentences:
            own = with_tokens(text, hits, args.idiom_tokens, args.token_placement)
            rewritten.append((own.text, [(hit[0], *span) for hit, span in zip(hits, own.spans, strict=True)]))
            for (name, words), (_, start, end) in zip(own.tokens, hits, strict=True):
                tokens.setdefault(name, words)
                uses[name] += 1
                if uses[name] <= args.max_contexts:
                    contexts.setdefault(name, []).append((text, start, end))
        rows = file_rows(args, run_args.encoding, tokens) if args.vectors_file else {}

        checkpoint = model_args.checkpoint()
        tokenizer = checkpoint.tokenizer(model_args.tokenizer_name)
        model: PreTrainedModel = checkpoint.pretrained_model().to(join_processes(model_args.use_cpu))
        new, width = absent_tokens(tokenizer, tokens), model.get_input_embeddings().weight.shape[1]
        require(new, f"{checkpoint.name}: has all of these tokens already. Start from the model without them.")
        for row in rows.values():
            require(len(row) == width, f"{args.vectors_file}: has {len(row)} numbers a line, and the model {width}.")
        if args.init == "random":
            rows = {name: random_row(model, name, output.seed) for name in new}
        elif args.init == "contexts":
            texts = [text for text, _ in sentences]
            fit = rows_from_contexts(model, tokenizer, new, contexts, texts, args.max_words, output.seed)
            rows, cosines = fit.rows, {"cosine": fit.cosine, "cosine_of_form_alone": fit.form_cosine}
            run.results.scores += [score(ALL, "validation", *own, fit.held_out) for own in cosines.items()]
        add_tokens(model, tokenizer, new, rows)
        model.config.wuglab = {"idiom_tokens": args.idiom_tokens, "token_placement": args.token_placement}

        unseen = [name for name in new if not uses[name]] if sentences else []
        if unseen:
            logger.warning(
                "%d token(s), such as %s, are not in the corpus. %s lists them.", len(unseen), unseen[0], TOKENS
            )
        run.results.counts.update(
            tokens_added=len(new), from_subwords=len(new.keys() - rows), not_in_the_corpus=len(unseen)
        )
        table = [
            {
                "token": name,
                "words": words,
                "occurrences": uses[name],
                "init": args.init if name in rows else "subwords",
            }
            for name, words in new.items()
        ]
        run.save_pretrained(model, tokenizer)
        run.save_table(TOKENS, table)
        if rewritten:
            write_sentences(run.destination, rewritten)


if __name__ == "__main__":
    main()
