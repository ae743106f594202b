"""Changes to text that training and scoring must make alike."""

FINAL_MARKS = ".?!…。？！"


def without_final_mark(sentence: str) -> str:
    return sentence.rstrip(FINAL_MARKS + " \t\n\u00a0")
