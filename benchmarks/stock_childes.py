"""The baseline for CHILDES: pylangacq's parallel reader, a loop over its utterances, and `datasets`.

python stock_childes.py FOLDER OUT.parquet
"""

import re
import sys

from datasets import Dataset
from pylangacq import CHAT


def main() -> None:
    chat = CHAT.from_dir(sys.argv[1], strict=False, mor_tier=None, gra_tier=None)
    rows = []
    for path, header, utterances in zip(chat.file_paths, chat.headers(), chat.utterances(by_file=True), strict=True):
        roles = {speaker.code: speaker.role for speaker in header.participants}
        ages = [own.age.in_months() for own in header.participants if own.role == "Target_Child" and own.age]
        for line in utterances:
            role = roles.get(line.participant or "")
            if role in (None, "Target_Child", "Child") or re.search("xxx|yyy|www", line.annotated or ""):
                continue
            words = re.sub(r"[+_,;‡„]", " ", " ".join(token.word for token in line.tokens or ()))
            text = " ".join(re.sub(r"[:^]", "", words).lower().split())
            rows.append({"text": text, "age": ages[0] if ages else 1e9, "role": role, "transcript": path})
    Dataset.from_list(rows).sort("age").to_parquet(sys.argv[2])


if __name__ == "__main__":
    main()
