"""The names that registers give to their columns, categories and severities."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

from forewarn.engine.readers.dialect import plain


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return plain(unicodedata.normalize("NFKD", text))


@cache
def vocabulary(section: str) -> dict[str, str]:
    """Meanings by folded wording, from that section of `wordings.toml`."""
    listed = tomllib.loads((files(__package__) / "wordings.toml").read_text(encoding="utf-8"))
    return {
        folded(wording): meaning
        for meaning, wordings in listed[section].items()
        for wording in (meaning, *wordings)
    }


def target_of(header: str) -> str | None:
    """What a column of this name holds. A remark in brackets does not count."""
    name = folded(re.sub(r"[(\[].*", "", header[:100]))
    return vocabulary("columns").get(name) or vocabulary("category").get(name)


def meaning_of(target: str, wording: str) -> str | None:
    """Of a value in the column of categories or of severities."""
    codes = vocabulary("icao") if target == "category" else {}
    return vocabulary(target).get(folded(wording)) or codes.get(folded(wording))
