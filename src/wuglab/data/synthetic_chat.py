"""Synthetic CHAT transcripts for `--sample`, spoken in the toy grammar of the other samples."""

from pathlib import Path

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest
from wuglab.data.synthetic import sample

TRANSCRIPTS, TURNS = 12, 40
HEADER = """@UTF8
@Begin
@Languages:\teng
@Participants:\tCHI Target_Child, MOT Mother, FAT Father
@ID:\teng|Synthetic|CHI|{age}|{sex}|||Target_Child|||
@ID:\teng|Synthetic|MOT||female|||Mother|||
@ID:\teng|Synthetic|FAT||male|||Father|||
"""


def _build(folder: Path) -> None:
    sentences = iter(Path(sample().corpus).read_text(encoding="utf-8").splitlines())
    for number in range(TRANSCRIPTS):
        lines = [HEADER.format(age=f"{1 + number % 4};{number:02}.15", sex=("female", "male")[number % 2])]
        for _ in range(TURNS):
            first, second = next(sentences), next(sentences)
            lines += [f"*MOT:\t&-um {first}\n", f"*CHI:\t{first.split()[-2]} .\n"]
            lines += [f"*FAT:\t{second.split()[0]} [/] {second}\n"]
        lines += ["*MOT:\tlook at xxx .\n", "@End\n"]
        (folder / f"visit-{number:02}.cha").write_text("".join(lines), encoding="utf-8")


def chat_sample() -> str:
    return str(cached_folder("samples", [content_digest(Path(__file__)), sample().corpus], _build))
