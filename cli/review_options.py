"""The second step that deleting annotated flights takes on the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from forewarn.engine.errors import ForewarnError

WithAnnotationsOption = Annotated[
    bool,
    typer.Option(
        "--with-annotations", help="Delete annotated flights too, and their annotations for good."
    ),
]


@contextmanager
def second_step() -> Iterator[None]:
    from forewarn.service.editing import AnnotatedError

    try:
        yield
    except AnnotatedError as error:
        raise ForewarnError(
            f"{error} `forewarn annotations --output FILE.xlsx` keeps a copy. To delete all the "
            "same, add --with-annotations."
        ) from error
