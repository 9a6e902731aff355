"""An annotation in words, the same on the pages, in the commands and in exports."""

from typing import Any

from forewarn.service.annotation_fields import CHOICES
from forewarn.service.annotations import Change

_NOUNS = {"text": "Action", "due": "Due date", "done": "State"}


def spell(name: str, value: Any) -> str:
    if name == "done":
        return "done" if value else "open"
    if value in (None, ""):
        return "none"
    if name in ("severity", "likelihood"):
        return f"{value} ({CHOICES[name][value]})"
    if name in CHOICES:
        return CHOICES[name][value]
    return value if name == "due" else f"“{value}”"


def spell_change(change: Change) -> str:
    if change.what == "withdrawal":
        return "Withdrawn"
    if change.what == "comment":
        return f"Comment: {spell('text', change.after['text'])}"
    parts = []
    for name, value in change.after.items():
        if name != "action":
            before = change.before.get(name)
            was = "" if before in (None, "") else f"{spell(name, before)} → "
            parts.append(f"{_NOUNS.get(name, name.capitalize())}: {was}{spell(name, value)}")
    of_action = change.after.get("action") if "text" not in change.after else None
    words = f"{f'Action {of_action}. ' if of_action else ''}{'; '.join(parts)}"
    return f"Not saved, in conflict. {words}" if change.what == "conflict" else words
