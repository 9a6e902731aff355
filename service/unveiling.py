"""Someone who edits a text with marks in place of its names must not store those marks."""

import re
from collections import defaultdict
from difflib import SequenceMatcher

from forewarn.engine.errors import ForewarnError
from forewarn.service.aliases import Veil

_MARK = re.compile(r"\[(?:file|aircraft|flight number|date|time|a day in \d{4}-\d\d)\]")
_TOKEN = re.compile(rf"{_MARK.pattern}|\w+")


def with_hidden_parts(veil: Veil, stored: str, edited: str, flight_id: int | None = None) -> str:
    """`edited`, with what each mark that it has kept stands for in `stored`."""
    shown = veil.text(stored, flight_id)
    if shown == stored or edited == shown:
        return stored if edited == shown else edited
    hidden = _hidden(stored, shown)
    kept = _kept(shown, edited)
    whole = _MARK.sub(lambda mark: hidden.get(kept.get(mark.start(), -1), mark[0]), edited)
    # Else an edit around a mark would be a way to read what is behind it.
    if veil.text(whole, flight_id) != veil.text(edited, flight_id):
        raise ForewarnError(
            "A mark in square brackets stands for something that is hidden from you. Leave the "
            "words next to it as they were, or delete the mark."
        )
    return whole


def _hidden(stored: str, shown: str) -> dict[int, str]:
    """What each mark stands for, by where it starts."""
    first, *between = _MARK.split(shown)
    hidden, at = {}, len(first)
    for number, (mark, words) in enumerate(zip(_MARK.finditer(shown), between, strict=True), 1):
        end = len(stored) - len(words) if number == len(between) else stored.find(words, at + 1)
        hidden[mark.start()], at = stored[at:end], end + len(words)
    return hidden


def _kept(shown: str, edited: str) -> dict[int, int]:
    """Where each mark of `edited` started in `shown`, going by the words around it."""
    old, new = ([*_TOKEN.finditer(text)] for text in (shown, edited))
    matcher = SequenceMatcher(None, [word[0] for word in old], [word[0] for word in new])
    kept = {
        new[in_new + n].start(): old[in_old + n].start()
        for in_old, in_new, length in matcher.get_matching_blocks()
        for n in range(length)
    }
    moved: dict[str, list[int]] = defaultdict(list)
    taken = set(kept.values())
    for word in reversed(old):
        if word.start() not in taken:
            moved[word[0]].append(word.start())
    for word in new:
        if word.start() not in kept and moved[word[0]]:
            kept[word.start()] = moved[word[0]].pop()
    return kept
