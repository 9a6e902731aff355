"""Workbooks. A sheet is read as the text it would be saved as, so both get the same repairs."""

from collections.abc import Collection, Sequence

from forewarn.engine.flight.recording import Note, Recording
from forewarn.engine.readers.mapping import Profile
from forewarn.engine.readers.sources import holds_workbook


def recognises(data: bytes) -> bool:
    return holds_workbook(data)


def read(
    name: str, data: bytes, variables: Collection[str] | None, profiles: Sequence[Profile]
) -> Recording:
    from forewarn.engine.readers.tabular import read_table
    from forewarn.engine.readers.text import read_text
    from forewarn.engine.readers.workbook import largest_sheet

    title, sheets, lines = largest_sheet(data)
    table = read_text(lines)
    if sheets > 1:
        table.notes.append(Note("assumed", f"Only the largest sheet, '{title}', was read."))
    return read_table(name, table, variables, profiles)
