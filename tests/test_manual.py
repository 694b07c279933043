"""The manual's links lead somewhere and its examples run."""

import gzip
import re
import shlex
from pathlib import Path

import pytest

from nearkin import read_table
from nearkin.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Three pages have tests of their own.
RUN_HERE = [p for p in PAGES if p.stem not in ("command-line", "distances", "scale")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    listed = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in listed] == []


@pytest.mark.parametrize("page", RUN_HERE, ids=lambda page: page.stem)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = read_table("points").rename({"class": "label"})
    table.write_excel("loans.xlsx", worksheet="2024")
    Path("huge.csv.gz").write_bytes(
        gzip.compress(table.write_csv(separator=";", decimal_comma=True).encode())
    )

    names = {}
    for program in blocks(page, "python"):
        exec(program, names)
    printed = [line.rstrip() for line in capsys.readouterr().out.splitlines()]
    if page.stem == "README":
        rows = [line for line in blocks(page, "text")[0].splitlines() if line.startswith("  ")]
        assert rows
        assert set(rows) <= set(printed)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("nearkin "):
            assert run(shlex.split(line, comments=True)[1:]) == 0, line
