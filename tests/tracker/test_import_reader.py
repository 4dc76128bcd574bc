"""Files as trackers and spreadsheets save them."""

import csv
import io
import json
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airside_store.imports import reader
from tests.input.damage import damaged

ROWS = [
    ["Title", "Description", "Status", "Priority", "Labels", "Due date"],
    ["Fix login", 'Line one\nsay "two"; three', "To Do", "High", "bug, 界面", "2030-01-31"],
    ["1234", "", "", "", "", ""],
]


def read(data, dates=None):
    """The issues, or the sentence of the refusal."""
    contents, *batches = map(json.loads, reader.lines(data.encode() if isinstance(data, str) else data, dates))
    return contents.get("refusal") or [issue | {"row": None} for batch in batches for issue in batch]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + as_csv(ROWS).replace("one\n", "one\r\n"),
        as_csv(ROWS, lineterminator="\r", quoting=csv.QUOTE_ALL),
        "sep=;\n" + as_csv(ROWS, delimiter=";"),
        as_csv(ROWS, delimiter="\t"),
        as_csv([["Summary"], [], [f" {name.upper()} " for name in ROWS[0]], ROWS[1], [""] * 6, ["1234"], []]),
        as_csv([["", *reversed(row), ""] for row in ROWS]),
        as_xlsx([["Sprint 4"], [], ROWS[0], [*ROWS[1][:5], date(2030, 1, 31)], [], [1234]]),
        f"```csv\n{as_csv(ROWS)}```\n",
    ],
    ids=["bom-crlf", "cr", "semicolons", "tabs", "untidy", "reordered", "xlsx", "fenced"],
)
def test_a_file_reads_the_same_however_it_was_saved(variant):
    first, _ = expected = read(as_csv(ROWS))
    assert (first["body"], first["priority"], first["labels"]) == (ROWS[1][1], "high", ["bug", "界面"])
    assert read(variant) == expected


@pytest.mark.parametrize(
    "due",
    [
        "2030-01-31T23:30:00.000Z", "2030/1/31", "2030年1月31日", "20300131", "31/Jan/30 12:00 AM", "31 January 2030",
        "Jan 31st, 2030", "Thu Jan 31 2030 00:00:00 GMT+0100 (CET)", "31.01.2030", "31/01/2030",
        "1/31/30 0:00", "47514",
    ],
)  # fmt: skip
def test_dates(due):
    assert read(as_csv([["Title", "Due"], ["A", due]]))[0]["due_date"] == "2030-01-31"


def test_a_date_that_could_be_read_two_ways_is_never_guessed():
    text = "Title,Due\nA,01/02/2030\n"
    assert "Row 2 is due '01/02/2030', which could be day-first or month-first" in read(text)
    assert read(text, "month-first")[0]["due_date"] == "2030-01-02"
    assert read(text + "B,13/02/2030")[0]["due_date"] == "2030-02-01"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "Title"),
        ("Name,Size\na,1", "Title"),
        ("Title,Status\n", "no issues"),
        ("Title\nCafé".encode("cp1252"), "UTF-8"),
        ("Title\nA".encode("utf-16-le"), "UTF-16"),
        ("Title,Status\nA,done\n,done", "Row 3 has no title"),
        ("Title,Status\nA, or B,done", "Row 2 has more cells"),
        ('Title,Status\nA,done\n"B,done\nC,done', "Row 3 has a quotation mark"),
        ("Title\n" + "x" * 501, "500 characters"),
        ("Title,Body\nA," + "界" * 400_000, "1 MiB"),
        ("Title,Due\nA,2030-02-30", "not a date"),
        ("ID,Title,Parent\n1,A,2\n2,B,1", "a sub-issue of itself"),
        ("ID,Title,Blocked by\n1,A,1", "blocked by itself"),
        ("ID,Title,Parent\n" + "".join(f"{n},A,{n - 1}\n" for n in range(12)), "Row 13 is a sub-issue more than 10"),
        ('{"title": "A"}\n[1]', "Line 2"),
        ('{"title": "A"}\n{"title": "\\ud800"}', "Line 2"),
        ('{"title": "A", "status": "B", "category": "\\u0000"}', "Line 1 has NUL"),
        ('{"title": "A", "comments": [{"body": 1}]}', "Line 1 has a comment"),
        ("Title" + "," * 16_384 + "\nA", "16,384 columns"),
        ("Title" + "\n" * (2**20 + 1), "1,048,576 rows"),
        (b"PK\x03\x04 cut short", "workbook cannot be opened"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(data, cause):
    assert cause in read(data)


def test_short_rows_under_the_widest_header_cost_only_their_own_length():
    assert len(read("Title" + ",Labels" * 16_383 + "\nA,bug" * 20_000)) == 20_000


def test_a_time_in_any_zone_is_stored_in_utc():
    assert read("Title,Created\nA,2030-01-31T00:00+23:00")[0]["created_at"] == "2030-01-30T01:00:00+00:00"


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
bodies = st.text('ab界 ,;\t|"\n=', max_size=12).map(lambda text: f"x{text}x")


@given(st.lists(bodies, min_size=1, max_size=5), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]))
@seeded
def test_any_descriptions_come_through_whole_and_apart(texts, separator, ending):
    rows = [["Title", "Description"], *(["Same", text] for text in texts)]
    issues = read(as_csv(rows, delimiter=separator, lineterminator=ending))
    assert [issue["body"] for issue in issues] == texts
    assert len({issue["key"] for issue in issues}) == len(texts)


cells = st.sampled_from(
    ["", "A", "1", '"', "'=", "\n", "1/2/30", "99/99/99", "2030-13-01 00:", "{", "\\ud800", "A-1", "²"]
)


@given(st.lists(st.lists(cells, max_size=8).map(",".join), max_size=4))
@seeded
def test_any_rows_give_issues_or_a_sentence(rows):
    result = read("\n".join(["Title,ID,Parent,Due,Created,Labels,Blocked by", *rows]))
    assert result.endswith(".") if isinstance(result, str) else all(issue["title"] for issue in result)


COMMENT = {"id": "c", "author": {"name": "Bea", "type": "member"}, "body": "Hi", "created_at": "2030-01-31T10:00Z"}
EXPORTED = [
    {
        "key": "A-1",
        "title": "A",
        "status": "QA",
        "category": "todo",
        "labels": [{"name": "bug"}],
        "comments": [COMMENT],
    },
    {"key": "A-2", "title": "B", "body": "b", "parent": "A-1", "blocked_by": ["A-1"], "due_date": "2030-01-31"},
]
sheet_cells = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | st.times() | st.timedeltas() | cells
)


@given(
    damaged(EXPORTED).map(lambda issues: "\n".join(map(json.dumps, issues)))
    | st.lists(sheet_cells, max_size=7).map(lambda row: as_xlsx([ROWS[0], ["A", *row[1:]], row[:1]]))
)
@settings(seeded, max_examples=100)
def test_any_export_or_workbook_gives_storable_issues_or_a_sentence(data):
    result = read(data)
    assert result.endswith(".") if isinstance(result, str) else "\\x00" not in repr(result).replace("\\\\", "")
