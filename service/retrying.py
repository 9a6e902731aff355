"""Reading takes no lock, so a row or a file can be replaced between two steps of one use case."""

from functools import wraps

from forewarn.engine.errors import ForewarnError
from forewarn.service.access import Arguments, Result, UseCase
from forewarn.service.workspace import Workspace

_MOST_REPEATS = 3  # a lasting failure must come out even while an import keeps writing


def again_if_changed(reading: UseCase[Arguments, Result]) -> UseCase[Arguments, Result]:
    """For what changes nothing in the catalog: it starts afresh if it fails as that changes."""

    @wraps(reading)
    def repeated(
        workspace: Workspace, /, *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Result:
        for _ in range(_MOST_REPEATS):
            revision = workspace.revision()
            try:
                return reading(workspace, *arguments, **options)
            except ForewarnError:
                if workspace.revision() == revision:
                    raise
        return reading(workspace, *arguments, **options)

    return repeated
