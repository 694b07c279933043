"""Values written as ARFF come back as they were. With noise put in, it is read or refused."""

from datetime import datetime

import polars as pl
from fuzz.outcomes import Choices, clear_refusals

from nearkin.files.arff import read_arff

WORDS = ["a", "b c", "?", "", "it's", '"', "\\", "\\n", "\n\t", "%", "{", "}", ",", "猫\u3000", "7"]
DAY = datetime(2024, 1, 31)
# Each type, with its values and their spellings.
TYPES = {
    "numeric": {0: "0", -1.5: "-1.5", 1e300: "1E300", 0.5: ".5"},
    "string": dict(zip(WORDS, WORDS, strict=True)),
    "nominal": dict(zip(WORDS, WORDS, strict=True)),
    "date": {DAY: "2024-01-31T00:00:00"},
    "date 'd MMM yy'": {DAY: "31 Jan 24"},
}
OMITTED = {"numeric": 0, "nominal": WORDS[0]}
NOISE = [*"{},'\"%?\\ \n\0", "@data", "@attribute x ", "date ", "'yyyy", "{0 1}", "\\777", "-1"]


def token(choices, text):
    quote = choices.among(["'", '"', ""])
    if not quote and text and not set(text) & set("?'\"\\%{}, \n\t"):
        return text
    quote = quote or "'"
    escapes = {"\\": "\\\\", quote: "\\" + quote, "\n": choices.among(["\\n", "\\012"])}
    return quote + text.translate(str.maketrans(escapes)) + quote


def declaration(choices, kind):
    levels = ",".join(token(choices, word) for word in WORDS if kind == "nominal")
    return f"{{{levels}}}" if levels else kind


def line(choices, kinds, row):
    cells = [
        "?" if value is None else token(choices, TYPES[kind][value])
        for kind, value in zip(kinds, row, strict=True)
    ]
    separator, ending = choices.among([",", " , ", "\t"]), choices.among(["", " % it's {", "\n"])
    if choices.below(2):
        given = [i for i, kind in enumerate(kinds) if row[i] != OMITTED.get(kind, ...)]
        return "{" + separator.join(f"{i} {cells[i]}" for i in given) + "}" + ending
    return separator.join(cells) + ending


def read(text):
    return pl.concat(batch.frame for batch in read_arff(iter([text.encode()])))


def check(data):
    choices = Choices(data)
    kinds = [choices.among([*TYPES]), *choices.several([*TYPES], 2)]
    rows = [
        tuple(choices.among([*TYPES[kind], None]) for kind in kinds)
        for _ in range(choices.below(4))
    ]
    header = [f"@attribute c{i} {declaration(choices, kind)}" for i, kind in enumerate(kinds)]
    text = "\n".join(["@relation r", *header, "@data", *(line(choices, kinds, r) for r in rows)])
    if choices.below(2):
        assert read(text).rows() == rows
        return
    place, cut = len(text) - choices.below(len(text)), choices.below(3)
    noise = "".join(choices.several(NOISE, 3)) + choices.text()
    with clear_refusals():
        read(text[:place] + noise + text[place + cut :])
