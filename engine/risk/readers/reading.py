"""From a register's file to its contents."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.wording import listing
from forewarn.engine.risk.readers.cenipa import is_cenipa, read_cenipa
from forewarn.engine.risk.readers.contents import Contents
from forewarn.engine.risk.readers.coverage import cover
from forewarn.engine.risk.readers.lists import read_list
from forewarn.engine.risk.readers.mapping import (
    Answers,
    NeedsAnswers,
    ask,
    find_columns,
    is_dated,
    is_monthly,
    rivalries,
    shape_of,
)
from forewarn.engine.risk.readers.monthly import read_monthly
from forewarn.engine.risk.readers.tables import Table, find_tables
from forewarn.engine.risk.readers.wordings import folded


def read_register(
    path: Path, answers: Answers | None = None, saved: Mapping[str, Answers] | None = None
) -> Contents:
    """Raises `NeedsAnswers` where that is unclear. `saved` are earlier answers, by shape."""
    try:
        tables = find_tables(path)
        return _read(tables, (answers or Answers()).checked(), saved or {}, date.today())
    except NeedsAnswers:
        raise
    except ForewarnError as error:
        raise ForewarnError(f"{path.name}: {str(error).removesuffix('.')}.") from error


def _read(
    tables: list[Table], given: Answers, saved: Mapping[str, Answers], today: date
) -> Contents:
    if any(folded(header) == "simulated" for table in tables for header in table.headers):
        raise ForewarnError("it is marked as simulated, and must not enter a real register")
    known = {folded(header) for table in tables for header in table.headers}
    if absent := [header for header in given.columns if folded(header) not in known]:
        raise ForewarnError(f"it has no column {listing(absent)}")
    contents, unclear = Contents(), []
    for table in tables:
        answers = given.over(saved.get(shape_of(table), Answers()))
        columns = find_columns(table, answers)
        if is_cenipa(table):
            if table is next(filter(is_cenipa, tables)):
                read_cenipa(list(filter(is_cenipa, tables)), answers, today, contents)
            continue
        if doubts := _lacking(table, columns, answers):
            if is_dated(columns) and "severity" in columns:
                raise ask(table, answers, doubts)
            unclear.append((table, answers, doubts))
            continue
        if doubts := rivalries(table, answers):
            raise ask(table, answers, doubts)
        read = read_monthly if is_monthly(columns) else read_list
        unread = len(contents.unread)
        read(table, columns, answers, today, contents)
        # A list whose own columns are unknown may still have one called "Crew" or "Weather".
        doubtful = len(contents.unread) - unread > len(table.rows) / 2 and not answers.columns
        if doubtful and is_monthly(columns):
            why = f"most of its rows fit no monthly table ({contents.unread[unread].reason})"
            raise ask(table, answers, {"severity": why})
        contents.answered[shape_of(table)] = answers
        used = {*columns.values()}
        if unused := [h for h in table.headers if h not in used and any(table.column(h))]:
            contents.notes.append(f"Not used in {table.name}: {listing(unused)}.")
    if not (any(contents.lists) or contents.months):
        if contents.unread:
            first = contents.unread[0]
            raise ForewarnError(f"none of its rows can be read. Line {first.line}: {first.reason}")
        if unclear:
            raise ask(*max(unclear, key=lambda one: len(one[0].rows)))
        raise ForewarnError(
            "it holds no occurrences. CENIPA's tables need ocorrencia.csv with them"
        )
    if unclear:
        names = listing([table.name for table, _, _ in unclear])
        contents.notes.append(f"Left out, as no list of occurrences or monthly table: {names}.")
    cover(contents, today)
    return contents


def _lacking(table: Table, columns: Mapping[str, str], answers: Answers) -> dict[str, str]:
    wanted = [] if is_dated(columns) else ["date"]
    if not is_monthly(columns):
        # Once someone has said what the columns are, a list may do without categories.
        settled = answers.columns or len(columns) == len(table.headers)
        wanted += [
            name for name in ("severity", "category")[: 1 if settled else 2] if name not in columns
        ]
    if not wanted:
        return {}
    return {wanted[0]: f"no column is known to hold the {' or the '.join(wanted)}"}
