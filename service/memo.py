"""Sums over a whole fleet are worked out once for each state of the catalog, for all who ask."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

from forewarn.service.workspace import Workspace

Summing = TypeVar("Summing", bound=Callable[..., Any])


def until_changed(summing: Summing) -> Summing:
    """For a use case that reads only the catalog. Its result is shared, so nobody may alter it."""

    @lru_cache(maxsize=128)
    def at(_revision: int, workspace: Workspace, *arguments: Hashable, **options: Hashable) -> Any:
        return summing(workspace, *arguments, **options)

    @wraps(summing)
    def remembered(workspace: Workspace, *arguments: Hashable, **options: Hashable) -> Any:
        return at(workspace.revision(), workspace, *arguments, **options)

    return cast(Summing, remembered)
