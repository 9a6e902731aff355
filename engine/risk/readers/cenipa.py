"""The export of CENIPA, Brazil's accident investigation centre: tables joined by a code."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, Final

from forewarn.engine.readers.mapping import DAY_FIRST
from forewarn.engine.risk.readers.contents import WITHOUT_FATALITIES, Contents
from forewarn.engine.risk.readers.lists import read_list
from forewarn.engine.risk.readers.mapping import Answers
from forewarn.engine.risk.readers.tables import Table
from forewarn.engine.risk.readers.values import is_blank
from forewarn.engine.risk.readers.wordings import folded, vocabulary

_OCCURRENCES: Final = {
    "id": "codigo_ocorrencia",
    "date": "ocorrencia_dia",
    "severity": "ocorrencia_classificacao",
}
_TYPES: Final = ("codigo_ocorrencia1", "ocorrencia_tipo", "taxonomia_tipo_icao")
_AIRCRAFT: Final = ("codigo_ocorrencia2", "aeronave_fatalidades_total")
_FACTORS: Final = ("codigo_ocorrencia3", "fator_nome")
_MAINTENANCE: Final = folded("manutenção da aeronave")


def is_cenipa(table: Table) -> bool:
    return any(folded(header).startswith("codigoocorrencia") for header in table.headers)


def read_cenipa(
    tables: Sequence[Table], answers: Answers, latest: date, contents: Contents
) -> None:
    """An occurrence counts once, however many types, aircraft and factors it has."""
    types = defaultdict(list)
    for code, name, icao in _rows(tables, _TYPES):
        types[code].append((name, icao))
    maintained = {code for code, name in _rows(tables, _FACTORS) if folded(name) == _MAINTENANCE}
    aircraft = list(_rows(tables, _AIRCRAFT))
    fatal = {code for code, deaths in aircraft if deaths.isdecimal() and deaths.strip("0")}

    plain = Contents()
    for table in tables:
        if headers := _headers(table, [*_OCCURRENCES.values()]):
            columns = dict(zip(_OCCURRENCES, headers, strict=True))
            read_list(table, columns, answers.over(Answers(date_order=DAY_FIRST)), latest, plain)
    for events in plain.lists:
        for at, event in enumerate(events):
            code, accident = event.reference or "", event.severity == "accident"
            events[at] = replace(
                event,
                category="maintenance" if code in maintained else _category(types.get(code)),
                severity="fatal accident" if accident and code in fatal else event.severity,
                description="; ".join(
                    n.capitalize() for n, _ in types.get(code, ()) if not is_blank(n)
                ),
                maybe_fatal=accident and not aircraft,
            )
    contents.lists += plain.lists
    contents.unread += plain.unread
    if plain.lists:
        contents.notes += _notes(bool(types), bool(maintained), bool(aircraft))


def _category(types: list[tuple[str, str]] | None) -> Any:
    """That of the first type which is not "other"."""
    if types is None:
        return None
    by_name, by_code = vocabulary("cenipa"), vocabulary("icao")
    found = (
        by_name.get(folded(name)) or by_code.get(folded(icao), "other") for name, icao in types
    )
    return next((category for category in found if category != "other"), "other")


def _headers(table: Table, wanted: Sequence[str]) -> list[str] | None:
    headers = {folded(header): header for header in table.headers}
    found = [headers[folded(name)] for name in wanted if folded(name) in headers]
    return found if len(found) == len(wanted) else None


def _rows(tables: Sequence[Table], wanted: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for table in tables:
        if headers := _headers(table, wanted):
            yield from zip(*map(table.column, headers), strict=True)


def _notes(typed: bool, maintained: bool, with_aircraft: bool) -> Iterator[str]:
    yield "The data is from CENIPA, Brazil's centre for investigating and preventing air accidents."
    if typed:
        yield (
            "Its types are sorted into the six categories by a model-labelled mapping, which no "
            "aviation expert has reviewed. The index does not depend on it."
        )
    else:
        yield "Without ocorrencia_tipo.csv zipped with it, new events count as “other”."
    if maintained:
        yield (
            "“Maintenance” is a finding of the investigation, often years after the event. In "
            "recent months, none means not yet known."
        )
    if not with_aircraft:
        yield WITHOUT_FATALITIES
