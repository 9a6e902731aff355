"""Switches that a table gives as words."""

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.readers.cells import Column
from forewarn.engine.readers.dialect import plain, read_toml


def state_values(column: Column, variable: str) -> Floats:
    """1 where the variable holds, 0 where it does not, and NaN where the word does not tell."""
    decoded = column.decoded
    meanings = {code: _meaning(label, variable) for code, label in decoded.labels.items()}
    known = [meaning for meaning in meanings.values() if meaning is not None]
    if not meanings or not (known or column.is_text):
        return decoded.values
    other = 1 - known[0] if len(meanings) == 2 and len(known) == 1 else np.nan
    values = np.full(len(decoded.values), np.nan)
    for code, meaning in meanings.items():
        values[decoded.values == code] = other if meaning is None else meaning
    return values


def _meaning(label: str, variable: str) -> float | None:
    vocabulary, word = read_toml("states"), plain(label)
    for words in (vocabulary.get(variable, {}), vocabulary["any"]):
        if word in words.get("yes", ()):
            return 1.0
        if word in words.get("no", ()):
            return 0.0
    return None
