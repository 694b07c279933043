import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from datetime import date
from pathlib import Path
from urllib.parse import quote

import pytest

from nearkin.files import ReadOptions, describe_source, read_batches, read_table, sql

PASSWORD = "s3cr3t-word"
ODD_NAME = 'x"; DROP TABLE loans; --'


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "my loans.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            CREATE TABLE loans (code TEXT, amount REAL, age, label INTEGER);
            INSERT INTO loans VALUES ('007', 1.5, 31, 1), ('008', NULL, '?', 2), ('9', 2, 40, 1);
            CREATE TABLE [x"; DROP TABLE loans; --] AS SELECT 5 AS n;
        """)
    return path


def test_sqlite_by_url_or_path(database):
    expected = [("007", 1.5, 31, "1"), ("008", None, None, "2"), ("9", 2, 40, "1")]
    for source in (f"sqlite:///{database}", f"sqlite:///{quote(str(database))}", database):
        assert read_table(source, table="Loans", text="label").rows() == expected
    query = "SELECT age FROM loans WHERE code LIKE '%7' AND code != ':x'"
    assert read_table(database, query=query).rows() == [(31,)]
    assert read_table(database, query="SELECT age FROM loans WHERE 0").columns == ["age"]


def test_sqlite_in_batches(database, monkeypatch):
    monkeypatch.setattr(sql, "_BATCH_ROWS", 2)
    batches = read_batches(database, ReadOptions(table="loans"))
    assert [batch.rows.to_list() for batch in batches] == [[1, 2], [3]]


def test_table_names_are_never_sql(database):
    assert read_table(database, table=ODD_NAME).rows() == [(5,)]
    with pytest.raises(ValueError, match=r"no table.*'loans'"):
        read_table(database, table="loans WHERE 0")
    with pytest.raises(ValueError, match="give --query, or --table"):
        read_table(database)


@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE loans",
        "SELECT 1; DROP TABLE loans",
        "WITH t AS (SELECT 1) DELETE FROM loans",
        "VACUUM INTO 'copy.db'",
    ],
)
def test_a_read_changes_nothing(query, database, monkeypatch):
    monkeypatch.chdir(database.parent)
    before = database.read_bytes()
    with pytest.raises(ValueError):
        read_table(database, query=query)
    with pytest.raises(FileNotFoundError):
        read_table("sqlite:///typo.db", table="loans")
    assert database.read_bytes() == before and list(database.parent.iterdir()) == [database]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ann:s3cr3t@host/db", "postgresql://ann:***@host/db"),
        ("postgresql://ann:s3@c/r?3:t@host/db", "postgresql://ann:***@host/db"),
        ("postgresql://ann:s3?c=r3t@host/db", "postgresql://ann:***@host/db"),
        ("postgresql:/ann:s3cr3t@host/db", "postgresql:/ann:***@host/db"),
        ("postgresql://host:5432/db?password=s3@cr3t", "postgresql://host:5432/db"),
        ("odd\x1b[31m.csv", "odd\\x1b[31m.csv"),
        ("-", "standard input"),
    ],
)
def test_describe_source(url, shown):
    assert describe_source(url) == shown


@pytest.fixture(scope="module")
def postgres():
    """The address of a real server on loopback, with a table in it."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("Debian's postgresql package is not installed")
    psycopg = pytest.importorskip("psycopg")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [initdb.with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "ann", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        try:
            address = f"127.0.0.1:{port}/postgres"
            with psycopg.connect(f"postgresql://ann:{PASSWORD}@{address}") as connection:
                connection.execute("""
                    CREATE SCHEMA bank;
                    CREATE SEQUENCE counter;
                    CREATE TABLE bank."Loans" (code text, amount numeric, day date, ok boolean);
                    INSERT INTO bank."Loans" VALUES
                        ('007', 1.234, '2024-01-31', true), ('008', NULL, NULL, false);
                    CREATE MATERIALIZED VIEW kept AS SELECT 5 AS n;
                """)
            yield address
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def test_postgres_table_and_query(postgres):
    url = f"postgresql://ann:{PASSWORD}@{postgres}"
    assert read_table(url, table="bank.loans").rows() == [
        ("007", 1.234, date(2024, 1, 31), True),
        ("008", None, None, False),
    ]
    assert read_table(url, table="kept").rows() == [(5,)]
    query = """SELECT amount::float FROM bank."Loans" WHERE code LIKE '%7';"""
    assert read_table(url.replace("postgresql:", "postgres:"), query=query).rows() == [(1.234,)]


@pytest.mark.parametrize(
    "query", ["SELECT nextval('counter')", 'SELECT 1; COMMIT; DROP TABLE bank."Loans"; COMMIT']
)
def test_postgres_is_only_read(query, postgres):
    url = f"postgresql://ann:{PASSWORD}@{postgres}"
    with pytest.raises(ValueError, match=r"read-only|multiple commands"):
        read_table(url, query=query)
    assert read_table(url, table="bank.Loans").height == 2


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("postgresql://ann:wrong-{password}@{address}", "authentication failed"),
        ("postgresql://ann@{address}?password={password}", "no table"),
        ("postgresql://ann:a@{password}@{address}", "%40"),
        ("postgresql+pg8000://ann:{password}@{address}", "pip install"),
        ("nosuch://ann:{password}@{address}", "no database that SQLAlchemy knows"),
    ],
)
def test_passwords_reach_no_message(url, complaint, postgres):
    with pytest.raises(ValueError, match=complaint) as caught:
        read_table(url.format(password=PASSWORD, address=postgres), table="absent")
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
