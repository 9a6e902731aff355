"""An endpoint is a typed function: the same types check a request and describe it in OpenAPI."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

from flask import request
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from forewarn.dashboard.page import url
from forewarn.service.access import Right
from forewarn.service.views import LARGEST_ID

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")

MOST_ITEMS, MOST_FILES, MAX_JSON_BYTES, REQUESTS_A_MINUTE = 500, 500, 2**20, 600

Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str  # a Flask rule, whose values are ids
    right: Right  # for its description: it is the service that refuses
    status: int
    takes_files: bool
    run: Callable[..., Any]  # takes the path's values by name, and may take `query` and `body`

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.run)

    @cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.types["return"])


ENDPOINTS: list[Endpoint] = []


def endpoint(
    method: str, path: str, right: Right, *, status: int = 200, takes_files: bool = False
) -> Callable[[Function], Function]:
    def register(run: Function) -> Function:
        ENDPOINTS.append(Endpoint(method, path, right, status, takes_files, run))
        return run

    return register


class Given(BaseModel):
    """A misspelt filter must not quietly match everything."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Paged(Given):
    limit: int = Field(100, ge=1, le=MOST_ITEMS)


class ByOffset(Paged):
    offset: Id = 0


class ById(Paged):
    after: Id = Field(0, description="Only those with a greater id.")


class Listing(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The address of the next page; null on the last.")


def page_of(kind: type[Item], items: list[Any], query: ByOffset | ById) -> Listing[Item]:
    """`items` were fetched with a limit of one more, which tells whether another page follows."""
    shown, following = items[: query.limit], None
    if len(items) > len(shown):
        onward = (
            {"after": shown[-1].id}
            if isinstance(query, ById)
            else {"offset": query.offset + query.limit}
        )
        following = url(request.path, **request.args.to_dict() | onward)
    return Listing[kind](items=shown, next=following)  # type: ignore[valid-type]
