"""A form holds every field, but must not put back what someone has changed since it was drawn."""

from collections.abc import Mapping
from typing import Any, TypeVar

from forewarn.engine.errors import ForewarnError

Key = TypeVar("Key")


class OvertakenError(ForewarnError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"Nothing was saved: {what} changed after you opened this page. Reload it to see "
            "what stands."
        )


def own_changes(
    given: Mapping[Key, Any], shown: Mapping[Key, Any], stored: Mapping[Key, Any], what: str
) -> dict[Key, Any]:
    """Refused if one of them has been given yet another value meanwhile."""
    changes = {key: value for key, value in given.items() if value != shown[key]}
    if any(stored[key] not in (shown[key], value) for key, value in changes.items()):
        raise OvertakenError(what)
    return changes
