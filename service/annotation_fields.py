"""What an annotation's fields may hold, however they were typed."""

from collections.abc import Mapping
from typing import Any, TypedDict

from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.matrix import CATEGORIES, LIKELIHOOD_LABELS, SEVERITY_LABELS
from forewarn.service.verdicts import VERDICTS

MAX_TEXT = 10_000


class Fields(TypedDict, total=False):
    """One that is left out stays as it is, and None clears it. A label does for its value."""

    verdict: str | None
    category: str | None
    severity: str | None
    likelihood: int | str | None
    note: str | None


CHOICES: dict[str, Mapping[Any, str]] = {
    "verdict": VERDICTS,
    "category": {name: name.capitalize() for name in CATEGORIES},
    "severity": SEVERITY_LABELS,
    "likelihood": LIKELIHOOD_LABELS,
}
BLANK: dict[str, Any] = dict.fromkeys(CHOICES) | {"note": ""}


def clean_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := sorted(fields.keys() - BLANK.keys()):
        raise ForewarnError(f"An annotation has no {unknown[0]}, only: {', '.join(BLANK)}.")
    return {
        name: clean_text(value or "", name) if name == "note" else chosen(name, value)
        for name, value in fields.items()
    }


def chosen(name: str, given: object) -> Any:
    if given is None or not str(given).strip():
        return None
    for value, label in CHOICES[name].items():
        if _folded(given) in (_folded(value), _folded(label)):
            return value
    raise ForewarnError(f"A {name} is one of: {', '.join(map(str, CHOICES[name]))}.")


def clean_text(text: str, noun: str, *, required: bool = False, most: int = MAX_TEXT) -> str:
    if len(text) > most:
        raise ForewarnError(f"The {noun} has {len(text):,} characters, and may have {most:,}.")
    # No database stores half a surrogate pair, and PostgreSQL no NUL.
    text = text.encode(errors="replace").decode().replace("\0", "").replace("\r\n", "\n").strip()
    if required and not text:
        raise ForewarnError(f"The {noun} is empty.")
    return text


def _folded(word: object) -> str:
    return "".join(filter(str.isalnum, str(word).casefold()))
