"""Who is asking, and what each role may do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, Literal, ParamSpec, TypeVar, get_args

from forewarn.engine.errors import ForewarnError

if TYPE_CHECKING:
    from forewarn.service.workspace import Workspace

Role = Literal["analyst", "investigator", "manager", "gatekeeper", "administrator"]
Right = Literal[
    "aggregates",  # totals, rates and the risk index; every role has it
    "flights",  # single flights, their findings and annotations
    "curate",  # import, label, delete, train, analyse, and edit rules
    "annotate",
    "register",  # edit the occurrence register and the index's weights
    "identities",  # give a reason, and see registrations, file names and exact dates
    "audit",  # read the log of disclosures
    "accounts",
]

RIGHTS: dict[Role, frozenset[Right]] = {
    "analyst": frozenset({"aggregates", "flights", "curate", "annotate", "register"}),
    "investigator": frozenset({"aggregates", "flights", "annotate", "register"}),
    "manager": frozenset({"aggregates", "register"}),
    "gatekeeper": frozenset(
        {"aggregates", "flights", "curate", "annotate", "register", "identities", "audit"}
    ),
    "administrator": frozenset(
        {"aggregates", "flights", "curate", "annotate", "register", "audit", "accounts"}
    ),
}
ROLES = tuple(RIGHTS)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
UseCase = Callable[Concatenate["Workspace", Arguments], Result]


class ForbiddenError(ForewarnError):
    """The role does not allow it."""


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role | None  # None: whoever can read the workspace's folder, and so may do anything
    # The flights whose identity a gatekeeper has given a reason to see. None stands for them all.
    disclosed: frozenset[int | None] = frozenset()

    def may(self, right: Right) -> bool:
        return right in (RIGHTS[self.role] if self.role else get_args(Right))

    def require(self, right: Right) -> None:
        if not self.may(right):
            raise ForbiddenError(f"The {self.role}'s role does not allow this.")

    def knows(self, flight_id: int | None = None) -> bool:
        """Whether they see that flight's identity; with None, every flight's."""
        return self.role is None or (
            self.may("identities") and not self.disclosed.isdisjoint({None, flight_id})
        )


OWNER = Actor("Owner", None)


def needs(right: Right) -> Callable[[UseCase[Arguments, Result]], UseCase[Arguments, Result]]:
    """Marks a use case that pages, commands or the API call, and refuses it to other roles."""

    def guard(use_case: UseCase[Arguments, Result]) -> UseCase[Arguments, Result]:
        @wraps(use_case)
        def guarded(
            workspace: "Workspace", /, *arguments: Arguments.args, **options: Arguments.kwargs
        ) -> Result:
            workspace.actor.require(right)
            return use_case(workspace, *arguments, **options)

        vars(guarded)["right"] = right
        return guarded

    return guard
