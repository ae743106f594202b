"""The baselines for the EntityCS corpus.

python stock_dumps.py sentences DUMP.xml.bz2 OUT    wikiextractor with links and no templates, and spaCy's sentencizer
python stock_dumps.py labels DUMP.json.bz2 OUT      bz2, json and shelve
"""

import bz2
import json
import shelve
import subprocess
import sys
from pathlib import Path


def sentences(dump: str, output: str) -> None:
    import spacy

    extractor = [sys.executable, "-m", "wikiextractor.WikiExtractor", "--json", "--links", "--no-templates", "--quiet"]
    subprocess.run([*extractor, "--processes", "1", "--output", output, dump], check=True)
    splitter = spacy.blank("en")
    splitter.add_pipe("sentencizer")
    pages = (json.loads(line) for path in sorted(Path(output).glob("*/*")) for line in path.open())
    paragraphs = (text for page in pages for text in page["text"].split("\n") if "a href" in text)
    with Path(output, "sentences.txt").open("w") as file:
        for paragraph in splitter.pipe(paragraphs):
            file.writelines(f"{sentence.text}\n" for sentence in paragraph.sents if "a href" in sentence.text)


def labels(dump: str, output: str) -> None:
    with bz2.open(dump, "rt") as lines, shelve.open(output) as store:
        for line in lines:
            if line.startswith("{"):
                entity = json.loads(line.rstrip(",\n"))
                store[entity["id"]] = {code: label["value"] for code, label in (entity["labels"] or {}).items()}


if __name__ == "__main__":
    (sentences if sys.argv[1] == "sentences" else labels)(*sys.argv[2:])
