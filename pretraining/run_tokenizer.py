"""Train a byte-level BPE or SentencePiece unigram tokenizer.

    wuglab tokenizer --train_file corpus.txt --vocab_size 8192 --lowercase --output_dir OUT

OUT loads with `AutoTokenizer.from_pretrained`, and serves `wuglab lm --tokenizer_name OUT`.
"""

from itertools import islice

from wuglab.engine.alignment import token_ids
from wuglab.errors import require
from wuglab.methods.mlm.sentences import SentenceRules
from wuglab.methods.mlm.tokenizer import TokenizerSettings, train_tokenizer
from wuglab.results.record import ALL, score
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.corpus import CorpusArguments
from wuglab.runs.flags import OutputArguments, RunArguments
from wuglab.runs.output import TOKENIZER_FILES
from wuglab.runs.run import start_run

MEASURED_SENTENCES = 10_000


def main() -> None:
    groups = parse_arguments(__doc__, TokenizerSettings, CorpusArguments, SentenceRules, OutputArguments, RunArguments)
    settings, data, sentence_rules, _, run_args = groups

    with start_run(*groups, writes=TOKENIZER_FILES) as run:
        sets = data.load_sets(sentence_rules, run_args)
        require("train" in sets, "There is no training text. Give --train_file or --dataset_name.")
        tokenizer = train_tokenizer(sets["train"], settings, data.streaming)

        run.results.counts["vocabulary"] = len(tokenizer)
        for split, sentences in sets.items():
            texts = list(islice(sentences.read(), MEASURED_SENTENCES))
            tokens = sum(len(ids) for text in texts for ids in token_ids(tokenizer, [text]))
            words = sum(len(text.split()) for text in texts)
            run.results.scores.append(score(ALL, split, "subwords_per_word", tokens / words, words))
        run.save_pretrained(tokenizer)


if __name__ == "__main__":
    main()
