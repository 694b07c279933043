import csv
import gzip
import io
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin import datasets, read_table
from nearkin.files import ReadOptions, limits, read_batches, read_whole, streams


@pytest.mark.parametrize("name", datasets.LABEL_COLUMNS)
def test_bundled_tables(name):
    expected = pl.read_csv(datasets.path_of(name), null_values="NA", infer_schema_length=None)
    numbers = pl.selectors.numeric()
    assert read_table(name).select(numbers).equals(expected.select(numbers))
    assert read_table(name).shape == expected.shape


def test_a_file_wins_over_a_bundled_name(saved, monkeypatch):
    monkeypatch.chdir(saved("x,y\n1,2\n", "iris").parent)
    assert read_table("iris").rows() == [(1, 2)]


def test_missing_file():
    with pytest.raises(FileNotFoundError, match=r"irsi: there is no such file.*iris") as caught:
        read_table("irsi")
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize(
    ("content", "columns", "first_row"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n\n", None, (5.1, 3.5, "setosa")),
        ("5.1 3.5 1\n4.9 3.0 2\n", None, (5.1, 3.5, 1)),
        ("1\t2\t\t3\n4\t5\t6\n7\t8\t9\n", None, (1, 2, 3)),
        ("5,1;3,5\n4,9;3,0\n", None, (5.1, 3.5)),
        ("5.1,3.5,1.4\n", None, (5.1, 3.5, 1.4)),
        ("1,2,3\n4,5,6\n", None, (1, 2, 3)),
        ("?,?,b\n1,2,a\n3,4,a\n", None, (None, None, "b")),
        ("1,,,\n2,3,4,5\n6,7,8,9\n", None, (1, None, None, None)),
        ("low,big,no\nlow,small,yes\nhigh,big,no\n", None, ("low", "big", "no")),
        ("about 5,3.5,a\n4.9,3.0,a\n4.8,3.1,b\n4.7,3.2,b\n", None, ("about 5", 3.5, "a")),
        ("word,language\nchat,fr\ncat,en\ndog,en\n", ["word", "language"], ("chat", "fr")),
        ("0,1,label\n0.5,0.7,a\n0.1,0.2,a\n", ["0", "1", "label"], (0.5, 0.7, "a")),
        ("town,2019,2020\nUlm,5,6\nGap,7,8\n", ["town", "2019", "2020"], ("Ulm", 5, 6)),
        ("400,402,404,y\n1,1,1,a\n" + "2,1,2,a\n" * 2, ["400", "402", "404", "y"], (1, 1, 1, "a")),
        ("word,lang\nword,en\nmot,fr\ncat,en\ndog,en\n", ["word", "lang"], ("word", "en")),
        (",x,y\nb,word,u\nc,1,v\nd,2,w\n", ["column_1", "x", "y"], ("b", "word", "u")),
        ("a,a,,a\n1,2,3,4\n", ["a", "a_2", "column_3", "a_3"], (1, 2, 3, 4)),
        (",mpg\nMazda,21\nFiat,32\n", ["column_1", "mpg"], ("Mazda", 21)),
        ('"net\nprice",*\n1,2\n', ["net price", "*"], (1, 2)),
        ("full name\nAnn Lee\nBo Yu\n", ["full name"], ("Ann Lee",)),
        ("address\n12 Main St\n3 High St\n", ["address"], ("12 Main St",)),
        ("price\n1,5\n2,25\n", ["price"], (1.5,)),
        ("name\nLee, Ann\nBo\nCy\n", ["name"], ("Lee, Ann",)),
        ("x;note\n1;a, b, c\n2;d, e, f\n", ["x", "note"], (1, "a, b, c")),
        ("x,tags\n1,a;b;c\n2,d;e;f\n", ["x", "tags"], (1, "a;b;c")),
        ('text\tmood\n"Go" he said\tup\nno\tdown\n', ["text", "mood"], ('"Go" he said', "up")),
        ("x y\n1e-3 2.5E+4\n? 1\n", ["x", "y"], (0.001, 25000)),
        ("said\nyes, do it\nno way\nnot now or ever\n", ["said"], ("yes, do it",)),
        ('size,n\n5" nail,1\n6" nail,2\n', ["size", "n"], ('5" nail', 1)),
    ],
)
def test_header_and_delimiter(content, columns, first_row, saved):
    table = read_whole(saved(content))
    generated = [f"column_{n + 1}" for n in range(len(first_row))]
    assert table.frame.columns == (columns or generated)
    assert (table.frame.row(0), table.notes) == (first_row, ())


@pytest.mark.parametrize("table", ["x,y\n1,a\n2,b\n", "1,2,3,a\n4,5,6,b\n"])
def test_a_comma_in_a_title_does_not_make_it_the_header(table, saved):
    titled = read_whole(saved("Loans by branch, 2024\n\n" + table))
    assert titled.frame.equals(read_table(saved(table))) and "title" in titled.notes[0]


@pytest.mark.parametrize("title", ["Words, by tongue\n", "Words,2024\n\n", "A, b\nBy Ann, May\n"])
def test_a_title_with_a_comma_above_words(title, saved):
    table = "word,tongue\nchat,fr\ncat,en\ndog,en\nchien,fr\n"
    titled = read_whole(saved(title + table))
    assert titled.frame.equals(read_table(saved(table))) and "title" in titled.notes[0]


@pytest.mark.parametrize("header", ["word, tongue\n", "word,tongue\n\n", "word, tongue\n\n"])
def test_a_header_may_look_like_a_title(header, saved):
    table = read_whole(saved(header + "chat,fr\ncat,en\ndog,en\nchien,fr\nmot,fr\n"))
    assert (table.frame.columns, table.frame.height) == (["word", "tongue"], 5)


def test_expected_columns_find_the_header_under_any_title(saved):
    path = saved("New,words\nword,note\nchat,x\n")
    assert read_whole(path, ReadOptions(columns=["word", "note"])).frame.rows() == [("chat", "x")]


@pytest.mark.parametrize("block", [1000, 1 << 22])
def test_totals_under_a_long_table_are_left_out(block, saved, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block)
    batches = list(read_batches(saved("name,n\n" + "a,2\n" * 600 + "Total,1200\n")))
    assert sum(batch.frame.height for batch in batches) == 600 and "totals" in batches[-1].notes[0]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_paragraphs_in_quotes_do_not_hide_the_delimiter(delimiter, saved):
    story = 'Wheat rose; he said ""so"", twice.\n' + "and more of it\n" * 30 + "End"
    frame = read_table(saved(f"text{delimiter}n\n" + f'"{story}"{delimiter}1\n' * 20))
    assert frame.rows() == [(story.replace('""', '"'), 1)] * 20


def test_header_and_delimiter_options(saved):
    path = saved("1:2\n3:4\n5:6\n")
    assert read_table(path, delimiter=":", header=True).columns == ["1", "2"]
    assert read_whole(path, ReadOptions(delimiter=":", header=2)).frame.columns == ["3", "4"]
    assert read_table(saved("a,b\n1,2\n"), delimiter="none", header=False).shape == (2, 1)


def test_a_stray_nul_is_text(saved):
    assert read_table(saved("x;y\n1,5;a\0b\n"), encoding="utf-8").rows() == [(1.5, "a\0b")]


def test_header_alone_is_an_empty_table(saved):
    frame = read_table(saved("a,b\n"))
    assert (frame.columns, frame.height) == (["a", "b"], 0)


def test_expected_columns_name_a_file_with_no_header(saved):
    options = ReadOptions(columns=["id", "x", "y", "label"], optional=["label", "id"])
    for content, columns in [
        ("7,1.5,2.5,a\n", ["id", "x", "y", "label"]),
        ("7,1.5,\n", ["id", "x", "y"]),
        ("1.5,2.5\n", ["x", "y"]),
    ]:
        assert read_whole(saved(content), options).frame.columns == columns
    with pytest.raises(ValueError, match="no header, and its 5 columns"):
        read_whole(saved("1,2,3,4,5\n"), options)


def test_expected_columns_find_the_header(saved):
    words = ReadOptions(columns=["word", "label"], optional=["label"])
    assert read_whole(saved("WORD\ncat\n"), words).frame.to_dicts() == [{"WORD": "cat"}]
    assert read_whole(saved("a cat\na dog\n", "words"), words).frame["word"].len() == 2
    waves = ReadOptions(columns=["400.5", "410.7"])
    assert read_whole(saved("400.5,410.7\n1,2\n"), waves).frame.rows() == [(1, 2)]


def test_unexpected_columns_cannot_stop_the_read(saved):
    table = read_whole(saved("x,when\n1,01/02/2024\n"), ReadOptions(columns=["X"]))
    assert table.frame.rows() == [(1, "01/02/2024")]


def test_labels_and_codes_stay_as_typed(saved):
    path = saved(
        "zip,key,age,country,Grade,label\n"
        "00501,12345678901234567890,?,NA,1.50,-1\n"
        "10001,12345678901234567891,31,None,NA,+1\n"
        "10002,12345678901234567892,32,FR,,1\n"
    )
    assert read_table(path, text=["grade", -1]).to_dict(as_series=False) == {
        "zip": ["00501", "10001", "10002"],
        "key": ["12345678901234567890", "12345678901234567891", "12345678901234567892"],
        "age": [None, 31, 32],
        "country": ["NA", "None", "FR"],
        "Grade": ["1.50", "NA", None],
        "label": ["-1", "+1", "1"],
    }
    as_typed = read_whole(path, ReadOptions(keep_text=True)).as_typed
    assert as_typed["label"].to_list() == ["-1", "+1", "1"]


def test_a_late_surprise_changes_the_whole_column(saved):
    frame = read_table(saved("a,b,c,d\n" + "1,1,1,\n" * 300 + "1.5,word,007,4\n"))
    assert frame.row(-1) == (1.5, "word", "007", 4)


@pytest.mark.parametrize(
    ("late", "first", "last"),
    [("?", 0.5, None), ("NaN", 0.5, None), ('"1,000.5"', 0.5, 1000.5), ("word", "0.50", "word")],
)
def test_a_late_surprise_among_decimals(late, first, last, saved, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 1000)
    frame = read_table(saved("x,label\n" + "0.50,1.0\n" * 300 + f"{late},2.50\n"), text=-1)
    assert (frame.row(0), frame.row(-1)) == ((first, "1.0"), (last, "2.50"))


def test_a_late_untidy_cell_among_categories_is_tidied(saved):
    rows = "a,b,c,d,1\n" * 50_000 + 'a\xa0,"",\'=c,d,2\n'
    assert read_table(saved("w,x,y,*,n\n" + rows)).row(-1) == ("a", None, "=c", "d", 2)


def test_rows_are_numbered_as_in_a_spreadsheet(saved):
    path = saved('Title\n\nx,note,y\n1,"two\nlines",2\n\n3,b,4\n')
    table = read_whole(path)
    assert (table.rows.to_list(), table.place(1)) == ([4, 6], f"{path}, row 6")


@pytest.mark.parametrize("good_rows", [0, 3, 400])
@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("1,2", "has 2 cells where the table has 3, so column 3"),
        ('"1,2",3', "has 2 cells"),
        ("1,2,3,4", "has 4 cells where the table has 3, so column 4"),
        ('1,2,"3', "a quoted cell does not end"),
    ],
)
def test_bad_rows_are_named(good_rows, row, complaint, saved):
    path = saved("a,b,c\n" + "1,2,\n" * good_rows + row + "\n4,5,6\n7,8,9\n")
    with pytest.raises(ValueError, match=f"table.csv: row {good_rows + 2}:? {complaint}"):
        read_table(path)


@pytest.mark.parametrize(
    ("content", "message", "option", "value"),
    [
        ("x;y\n7;a\n1,234;b\n", "row 3: '1,234' in column 'x'.*--decimal", {"decimal": ","}, 1.234),
        ("x;y\n7;a\n1.234;b\n", "row 3: '1.234' in column 'x'.*--decimal", {"decimal": ","}, 1234),
        ("x,y\n1/1/2024,a\n1/2/2024,b\n", "row 3.*--date-format", {"date_format": "dmy"}, 2),
    ],
)
def test_true_ambiguity_names_its_option(content, message, option, value, saved):
    with pytest.raises(ValueError, match=message):
        read_table(saved(content))
    cell = read_table(saved(content), **option)["x"][1]
    assert getattr(cell, "month", cell) == value


def test_other_columns_settle_an_ambiguous_one(saved):
    table = read_whole(saved("a;b;c;d\n1.234;0,5;01/02/2024;13/02/2024\n"))
    assert (table.frame["a"][0], table.frame["c"][0].month, table.date_order) == (1234, 2, "dmy")


def test_a_date_pattern_with_minutes_and_no_hours_is_refused(saved):
    with pytest.raises(ValueError, match="date pattern '%Y-%M'"):
        read_table(saved("day,n\n2024-01,5\n"), date_format="%Y-%M")


def test_a_short_year_is_not_taken_for_antiquity(saved):
    frame = read_table(saved("day,n\n31/01/24,5\n31/01/1924,6\n"), date_format="%d/%m/%Y")
    assert frame["day"].dt.year().to_list() == [2024, 1924]


def test_date_pattern_comes_before_numbers(saved):
    frame = read_table(saved("day,n\n20240131,5\n"), date_format="%Y%m%d")
    assert (frame["day"][0].day, frame["n"][0]) == (31, 5)


@pytest.mark.parametrize(
    ("early", "late", "option"),
    [("1.234", '"1,5"', "--decimal"), ("13/01/2024", "01/13/2024", "--date-format")],
)
def test_batches_cannot_change_their_reading(early, late, option, saved, small_blocks):
    path = saved("x,y\n" + f"{early},a\n" * 9 + f"{late},a\n" * 9)
    with pytest.raises(ValueError, match=f"column 'x' changes from {option}"):
        list(read_batches(path))


def test_batches_remember_their_reading(saved, small_blocks):
    path = saved("x;day\n0,5;13/01/2024\n" + "1.234;01/02/2024\n" * 9)
    *_, last = read_batches(path)
    assert (last.frame["x"][-1], last.frame["day"][-1].month, last.rows[-1]) == (1234, 2, 11)


def test_a_dropped_blank_column_cannot_lose_later_values(saved, small_blocks):
    with pytest.raises(ValueError, match="row 22 has a value in column 2"):
        list(read_batches(saved("a,,b\n" + "1,,2\n" * 20 + "1,5,2\n")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\n \n,,\n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (b"<!DOCTYPE html><html>", "web page"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "cut short"),
        (b"a," * limits.MAX_COLUMNS + b"a\n", "limit is 100,000"),
        (b"a,b\n1," + b"x" * (limits.MAX_CELL_BYTES + 1), "limit of 10,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(content, message, saved):
    with pytest.raises(ValueError, match=message):
        read_table(saved(content))


def test_endless_lines_and_runaway_unpacking_are_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 10_000)
    monkeypatch.setattr(streams, "MAX_LINE_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to over 250 times"):
        read_table(saved(gzip.compress(b"1,2\n" * 100_000)))
    with pytest.raises(ValueError, match="a line is longer"):
        read_table(saved("x" * 2000))


@pytest.mark.parametrize("option", ["decimal", "delimiter", "encoding", "date_format"])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match="--" + option.replace("_", "-")):
        read_table("iris", **{option: "zip"})


@given(
    rows=st.lists(st.tuples(*[st.text('ab,;" \n\té', max_size=6)] * 3), max_size=12),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_comes_back(rows, quoting, saved, small_blocks):
    buffer = io.StringIO()
    csv.writer(buffer, quoting=quoting).writerows([("x", "y", "z"), *rows])
    frame = read_whole(saved(buffer.getvalue()), ReadOptions(delimiter=",", header=1)).frame
    stripped = [tuple(cell.strip() or None for cell in row) for row in rows]
    assert frame.rows() == [row for row in stripped if any(row)]


@given(st.lists(st.sampled_from([*'a1,;.\t "\n\n#é/%', "2024", "Total"]), max_size=40))
def test_any_text_is_read_or_refused(saved, pieces):
    try:
        table = read_whole(saved("".join(pieces)))
    except ValueError as error:
        assert "table.csv: " in str(error)
    else:
        assert len(table.rows) == table.frame.height


def test_a_clean_file_loads_no_other_reader():
    script = "import sys, nearkin; nearkin.read_table('penguins'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"chardet", "clevercsv", "fastexcel", "pandas", "sqlalchemy"} & set(loaded)
