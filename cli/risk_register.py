"""`risk import`, `add`, `month`, `weights` and `undo`: what changes the register."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from forewarn.cli.options import JsonOption, WorkspaceOption, open_workspace
from forewarn.cli.output import print_json, print_table, remark, say
from forewarn.engine.errors import ForewarnError

if TYPE_CHECKING:
    from forewarn.engine.risk.readers.mapping import Answers

_ADVICE = (
    'Answer with --column "NAME=date", --means "WORD=serious incident" or --dates day-first, or '
    "drop the file on the Risk page."
)
_OVERLAP_ADVICE = (
    "Nothing was imported. Add {0} replace if this file has the newer version of the same "
    "events, or {0} add if both count."
)


def spaced(name: str) -> str:
    """`flight_crew` and `Flight-Crew` spare the shell's quotes."""
    return " ".join(name.lower().replace("_", " ").replace("-", " ").split())


def import_(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="FILE")],
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            metavar="NAME=HOLDS",
            help="What a column holds: date, category, severity, id, description, likelihood, "
            "count, year, month, day, index, flights, hours, or a category whose events it counts.",
        ),
    ] = None,
    wordings: Annotated[
        list[str] | None,
        typer.Option(
            "--means", metavar="WORD=MEANING", help="The category or severity that a word means."
        ),
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first", "year-first"] | None,
        typer.Option(
            help="How to read 03/04/2024 or 24-03-04, where no date in the file settles it."
        ),
    ] = None,
    overlap: Annotated[
        Literal["replace", "add"] | None,
        typer.Option(
            help="Whether it replaces an earlier list of the same days or adds to it, where the "
            "events themselves do not show that."
        ),
    ] = None,
    typed: Annotated[
        Literal["replace", "add"] | None,
        typer.Option(help="The same, for events that were typed in and that it may have too."),
    ] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Load an occurrence list, a monthly table, exposure or CENIPA's export.

    FILE is CSV, Excel or a zip. Nothing counts twice, and rows that cannot be read are listed.
    Answers about columns and words are saved for later files with the same columns.
    """
    from forewarn.engine.risk.readers.mapping import NeedsAnswers
    from forewarn.service.risk.importing import import_register

    answers = _answers(columns or [], wordings or [], dates)
    try:
        report = import_register(open_workspace(context, folder), path, answers, overlap, typed)
    except NeedsAnswers as unclear:
        if not unclear.question.columns:
            option = "--typed" if unclear.question.about_typed else "--overlap"
            raise ForewarnError(f"{unclear} {_OVERLAP_ADVICE.format(option)}") from unclear
        names = ", ".join(column.name for column in unclear.question.columns[:30])
        raise ForewarnError(f"{unclear} Its columns are: {names}. {_ADVICE}") from unclear
    if as_json:
        print_json(report)
    else:
        say(f"{report.source}: {report.summary}")
    for row in report.unread:
        remark(f"Not read: {row.table}, line {row.line}: {row.reason}. [{row.text}]")
    for note in report.notes:
        remark(note)


def add(
    context: typer.Context,
    day: Annotated[datetime, typer.Argument(metavar="YYYY-MM-DD", formats=["%Y-%m-%d"])],
    category: Annotated[str, typer.Argument(metavar="CATEGORY")],
    severity: Annotated[str, typer.Argument(metavar="SEVERITY")],
    description: Annotated[str, typer.Option(metavar="TEXT", help="What happened.")] = "",
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Add one event to the register."""
    from forewarn.service.risk.register import add_occurrence

    workspace = open_workspace(context, folder)
    event = add_occurrence(
        workspace, day.date(), spaced(category), spaced(severity), description=description
    )
    print_json(event) if as_json else say(f"Added event {event.id}.")


def month(
    context: typer.Context,
    first: Annotated[str, typer.Argument(metavar="YYYY-MM")],
    last: Annotated[
        str | None, typer.Option("--to", metavar="YYYY-MM", help="Every month up to this one.")
    ] = None,
    status: Annotated[
        Literal["complete", "unfinished", "missing"] | None,
        typer.Option(help="Only a complete month is fitted. With no events it is zero."),
    ] = None,
    flights: Annotated[float | None, typer.Option(metavar="NUMBER", help="Flown in it.")] = None,
    hours: Annotated[float | None, typer.Option(metavar="NUMBER", help="Flown in it.")] = None,
    folder: WorkspaceOption = None,
) -> None:
    """Say whether a month is complete, or how much was flown in it."""
    from forewarn.service.risk.history import mark_months

    workspace = open_workspace(context, folder)
    mark_months(workspace, first, last, status=status, flights=flights, hours=hours)
    say("Saved.")


def weights(
    context: typer.Context,
    new: Annotated[
        list[float] | None, typer.Argument(metavar="[INCIDENT SERIOUS ACCIDENT FATAL]")
    ] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Show the index's weights, or set all four. The defaults, 1 3 10 30, are not CAAC's."""
    from forewarn.engine.risk.index import EVENT_SEVERITIES
    from forewarn.service.risk.history import get_weights, set_weights

    workspace = open_workspace(context, folder)
    if new:
        set_weights(workspace, new)
    current = dict(zip(EVENT_SEVERITIES, get_weights(workspace), strict=True))
    if as_json:
        print_json(current)
    else:
        print_table(["Severity", "Weight"], [(name, f"{w:g}") for name, w in current.items()])


def undo(context: typer.Context, folder: WorkspaceOption = None) -> None:
    """Take the newest import out of the register again."""
    from forewarn.service.risk.importing import list_register_imports, undo_import

    workspace = open_workspace(context, folder)
    if not (imports := list_register_imports(workspace, limit=1)):
        raise ForewarnError("Nothing has been imported into the register.")
    undo_import(workspace, imports[0].id)
    say(f"Undid the import of {imports[0].source}.")


def _answers(columns: list[str], wordings: list[str], dates: str | None) -> "Answers":
    from forewarn.engine.risk.readers.mapping import MEANINGS, Answers

    def pairs(texts: list[str], form: str) -> dict[str, str]:
        for text in (text for text in texts if "=" not in text):
            raise ForewarnError(f'"{text}" is not {form}.')
        split = (text.rpartition("=") for text in texts)
        return {name.strip(): spaced(meaning) for name, _, meaning in split}

    meant: dict[str, dict[str, str]] = {}
    for word, meaning in pairs(wordings, "WORD=MEANING").items():
        if not (target := next((t for t, known in MEANINGS.items() if meaning in known), None)):
            choices = ", ".join(name for known in MEANINGS.values() for name in known)
            raise ForewarnError(f'"{meaning}" is no category or severity. They are: {choices}.')
        meant.setdefault(target, {})[word] = meaning
    order = spaced(dates) if dates else None
    return Answers(columns=pairs(columns, "NAME=HOLDS"), wordings=meant, date_order=order)
