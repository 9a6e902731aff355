"""What a page's own script posts."""

from typing import TypeVar

from flask import request
from pydantic import BaseModel, ValidationError

from forewarn.engine.errors import ForewarnError

Body = TypeVar("Body", bound=BaseModel)


def posted(kind: type[Body]) -> Body:
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        raise ForewarnError("The page sent what Forewarn cannot read. Reload it.") from error
