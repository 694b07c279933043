"""Each way of saving one table must give that same table."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from compression import zstd
from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from nearkin import KNeighborsClassifier
from nearkin.files import read_batches, read_table, read_whole, streams

HEADER = "id,name,day,price,share,label\n"
BODY = """\
1,Zoë,2024-01-15,1234.5,0.25,a
2,José Müller,2024-02-03,20.25,0.5,b
3,Ann,2024-03-04,-3000,0.125,a
"""
CLEAN = HEADER + BODY
EXPECTED = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "name": ["Zoë", "José Müller", "Ann"],
        "day": [datetime(2024, 1, 15), datetime(2024, 2, 3), datetime(2024, 3, 4)],
        "price": [1234.5, 20.25, -3000],
        "share": [0.25, 0.5, 0.125],
        "label": ["a", "b", "a"],
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SPACED = CLEAN.replace("José Müller", '"José Müller"')


def swapped(text, old, new):
    for before, after in zip(old.split("|"), new.split("|"), strict=True):
        text = text.replace(before, after)
    return text


def prices(new):
    return swapped(CLEAN, "1234.5|20.25|-3000", new)


def german_prices(new):
    return swapped(GERMAN, "1234,5|20,25|-3000", new)


def days(new):
    return swapped(CLEAN, "2024-01-15|2024-02-03|2024-03-04", new)


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/table.csv", content)
        archive.writestr("__MACOSX/._table.csv", "")
    return buffer.getvalue()


SILENT_FORMS = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le"]},
    "excel unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "dos end mark": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": SPACED.replace(",", " "),
    "aligned": each_line(lambda line: "  " + line.replace(",", " \t  ") + " ", SPACED),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "quoted decimal commas": each_line(lambda line: '"' + line.replace(";", '","') + '"', GERMAN),
    "thousands commas": prices('"1,234.50"|20.25|"-3,000"'),
    "thousands points": german_prices("1.234,5|20,25|-3.000"),
    "thousands spaces": german_prices("1\xa0234,5|20,25|-3 000"),
    "dollars": prices('"$1,234.50"|$20.25|"($3,000.00)"'),
    "euros": german_prices("1.234,50 €|20,25 €|-3.000,00 €"),
    "percent": swapped(CLEAN, ",0.25|,0.5|,0.125", ",25%|,50%|,12.5%"),
    "day first": days("15/01/2024|03/02/2024|04/03/2024"),
    "month first": days("1/15/24|2/3/24|3/4/24"),
    "month names": days('15 Jan 2024|03-Feb-24|"March 4, 2024"'),
    "blank rows around": "\n" + CLEAN + ",,,,,\n\n",
    "blank columns": each_line(lambda line: "," + line.replace(",", ",,", 1) + ",,"),
    "delimiter after each row": HEADER + BODY.replace("\n", ",\n"),
    "delimiter after the header": HEADER.replace("\n", ",\n") + BODY,
    "stray spaces": each_line(lambda line: " " + line.replace(",", " , ") + " "),
    "spaces around quotes": CLEAN.replace("Ann", ' "Ann" '),
    "header as a comment": "# " + CLEAN,
    "spaced header as a comment": "# " + SPACED.replace(",", " "),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode("utf-16")),
    "zip": zipped(CLEAN),
    "zstd": zstd.compress(CLEAN.encode()),
}
NOTED_FORMS = {
    "cp1252": (CLEAN.encode("cp1252"), "read it as cp1252, as in 'Zoë'"),
    "cp1252 with euros": (SILENT_FORMS["euros"].encode("cp1252"), "cp1252"),
    "blank rows within": (CLEAN.replace("\n2", "\n\n,,,,,\n  \n2"), "3 blank rows"),
    "doubled cr": (CLEAN.replace("\n", "\r\r\n"), "blank rows"),
    "title": ("Loans, by branch\n\n" + CLEAN, "title"),
    "padded title": ("Loans 2024,,,,,\n,,,,,\n" + CLEAN, "title"),
    "title over semicolons": ("Loans, by branch\n" + GERMAN, "title"),
    "title over spaces": ("Loans by branch\n\n" + SPACED.replace(",", " "), "title"),
    "details": ("Exported,2024-05-06\nRows,3\n# From: a, b\n" + CLEAN, "3 lines of titles"),
    "group names": ("Who,,,Amounts,,\n" + CLEAN, "title"),
    "sep line": ("sep=;\n" + GERMAN, "title"),
    "code block": (f"```csv\n{CLEAN}```\n", "title"),
    "units": (HEADER + ",,,$,[1],\n" + BODY, "row 2, which holds units"),
    "dashes for units": (HEADER + ",,,-,-,\n" + BODY, "row 2, which holds units"),
    "totals": (CLEAN + "Total,,,-1745.25,,\n", "row 5, which holds totals"),
    "pandas index": (
        "," + HEADER + each_line(lambda line: f"{int(line[0]) - 1},{line}", BODY),
        "index",
    ),
    "shuffled index beside an id": (
        "," + HEADER + each_line(lambda line: f"{9 - int(line[0])},{line}", BODY),
        "index",
    ),
    "R row names": (
        (HEADER + each_line(lambda line: f'"{line[0]}",{line}', BODY)).replace(",", "\t"),
        "index",
    ),
}


@pytest.mark.parametrize("form", SILENT_FORMS)
def test_form_gives_the_clean_table(form, saved):
    table = read_whole(saved(SILENT_FORMS[form]))
    assert_frame_equal(table.frame, EXPECTED, check_exact=True)
    assert not table.notes


@pytest.mark.parametrize("form", NOTED_FORMS)
def test_what_is_left_out_is_reported(form, saved):
    content, note = NOTED_FORMS[form]
    with pytest.warns(UserWarning, match=note):
        assert_frame_equal(read_table(saved(content)), EXPECTED, check_exact=True)


@pytest.mark.parametrize("form", SILENT_FORMS)
def test_form_streams_from_standard_input(form, monkeypatch, small_blocks):
    content = SILENT_FORMS[form]
    content = content.encode() if isinstance(content, str) else content
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    frames = [batch.frame for batch in read_batches("-")]
    assert len(frames) > 1
    assert_frame_equal(pl.concat(frames, how="vertical_relaxed"), EXPECTED, check_exact=True)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["北京", "上海", "男"]),
        ("cp1252", ["£5 note", "São Paulo", "Größe"]),
        ("gbk", ["男", "女", "男"] * 50),
        ("cp1252", ["café"]),
        ("cp1252", ["in €", "word"]),
        ("cp1252", ["Größe", "ação"]),
        ("gbk", ["是", "否"] * 500),
        ("utf-8", ["男", "é"]),
        ("utf-16-be", ["男", "é"]),
        ("cp1251", ["Новосибирск", "Казань"]),
        ("cp932", ["東京タワー", "おおさか", "京都"]),
        ("cp949", ["서울", "부산"]),
        ("cp949", ["남", "여"] * 50),
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("cp1250", ["muž", "žena"]),
        ("gbk", ["男"] * 50),
    ],
)
def test_code_pages(encoding, words, saved):
    content = "n,word\n" + "".join(f"{n},{word}\n" for n, word in enumerate(words))
    assert read_whole(saved(content.encode(encoding))).frame["word"].to_list() == words


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1255", "חיפה"), ("cp1252", "naïve"), ("cp1253", "Αθήνα")]
)
def test_a_doubtful_encoding_is_asked_for(encoding, word, saved):
    path = saved(f"n,word\n1,{word}\n".encode(encoding))
    with pytest.raises(ValueError, match=r"in doubt.*--encoding \w+ if it says"):
        read_table(path)
    assert read_table(path, encoding=encoding)["word"][0] == word


def test_first_accent_far_down_the_file(saved, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 1000)
    content = "n,word\n" + "1,plain\n" * 60_000 + "2,café\n"
    assert read_whole(saved(content.encode("cp1252"))).frame["word"][-1] == "café"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("size", range(40, 48))
def test_a_chunk_may_end_anywhere(encoding, size, saved, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", size)
    path = saved(("n,city\r\n" + "1,北京\r\n2,上海\r\n" * 9).encode(encoding))
    assert read_whole(path).frame.rows() == [(1, "北京"), (2, "上海")] * 9


def test_a_shuffled_index_is_kept_as_an_id_and_never_as_a_number(saved):
    frame = read_table(saved(",x,y\n70,0.5,a\n3,1.5,b\n12,2.5,a\n"))
    assert frame.to_dict(as_series=False)["index"] == ["70", "3", "12"]
    model = KNeighborsClassifier(1).fit(frame.drop("y"), frame["y"])
    assert model.kneighbors(frame.drop("y").with_columns(index=pl.lit("9")))[0].max() == 0


def test_a_wrong_encoding_is_refused(saved):
    path = saved("n,city\n1,Łódź\n".encode("cp1250"))
    with pytest.raises(ValueError, match=r"not utf-8 text.*--encoding"):
        read_table(path, encoding="utf-8")
