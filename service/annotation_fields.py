"""What an annotation's fields may hold, however they were typed."""

from collections.abc import Mapping
from datetime import date
from typing import Any, TypedDict

from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.matrix import CATEGORIES, LIKELIHOOD_LABELS, SEVERITY_LABELS
from forewarn.service.verdicts import VERDICTS

MAX_TEXT = 10_000
_LONGEST_OWNER = 200


class Fields(TypedDict, total=False):
    """One that is left out stays as it is, and None clears it. A label does for its value."""

    verdict: str | None
    category: str | None
    severity: str | None
    likelihood: int | str | None
    note: str | None
    comment: str | None  # to add
    action: str | None  # a corrective action to add, which needs the two below
    owner: str | None
    due: date | str | None


CHOICES: dict[str, Mapping[Any, str]] = {
    "verdict": VERDICTS,
    "category": {name: name.capitalize() for name in CATEGORIES},
    "severity": SEVERITY_LABELS,
    "likelihood": LIKELIHOOD_LABELS,
}
BLANK: dict[str, Any] = dict.fromkeys(CHOICES) | {"note": ""}


def clean_fields(fields: Mapping[str, Any]) -> tuple[dict[str, Any], str, dict[str, Any]]:
    """The annotation's own values, the comment to add, and the action to add."""
    if unknown := sorted(fields.keys() - (known := Fields.__annotations__.keys())):
        raise ForewarnError(f"An annotation has no {unknown[0]}, only: {', '.join(known)}.")
    values = {
        name: clean_text(value or "", name) if name == "note" else chosen(name, value)
        for name, value in fields.items()
        if name in BLANK
    }
    text, owner, due = planned = [fields.get(name) for name in ("action", "owner", "due")]
    if any(planned) and not all(planned):
        raise ForewarnError("A corrective action needs its text, an owner and a due date.")
    action = clean_action(text=text, owner=owner, due=due) if text else {}
    return values, clean_text(fields.get("comment") or "", "comment"), action


def clean_action(**given: Any) -> dict[str, Any]:
    values = {name: value for name, value in given.items() if value is not None}
    if "text" in values:
        values["text"] = clean_text(values["text"], "corrective action", required=True)
    if "owner" in values:
        values["owner"] = clean_text(values["owner"], "owner", required=True, most=_LONGEST_OWNER)
    if isinstance(due := values.get("due"), str):
        try:
            values["due"] = date.fromisoformat(due.strip().replace("/", "-"))
        except ValueError as error:
            raise ForewarnError("Give the due date as year-month-day: YYYY-MM-DD.") from error
    return values


def chosen(name: str, given: object) -> Any:
    if str(given).strip().casefold() in ("", "none"):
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
