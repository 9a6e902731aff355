"""Writes docs/api-reference.md from the API's OpenAPI description. Run it to renew that."""

import json
from pathlib import Path

from forewarn.dashboard.api import dispatch
from forewarn.service.views import LARGEST_ID

KEPT = Path(__file__).resolve().parents[2] / "docs" / "api-reference.md"
BOUNDS = {"minimum": "from", "maximum": "to"}


def reference():
    api = dispatch.description.describe_api()
    requests = [
        (f"{method.upper()} {path}", operation)
        for path, operations in sorted(api["paths"].items())
        for method, operation in operations.items()
    ]
    index = [(f"[`{name}`](#{anchor(name)})", one["summary"]) for name, one in requests]
    blocks = [
        "# API reference",
        f"Made from `{api['servers'][0]['url']}/openapi.json`. Start with the [guide](api.md).",
        api["info"]["description"],
        table(["Request", "Does"], index),
        "## Requests",
        *(block for name, operation in requests for block in request(name, operation)),
        "## Objects",
    ]
    for name, schema in sorted(api["components"]["schemas"].items()):
        blocks += [f"### {name}", schema.get("description"), fields("Field", schema)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def request(name, operation):
    query = {one["name"]: one["schema"] for one in operation["parameters"] if one["in"] == "query"}
    status, answer = next(iter(operation["responses"].items()))
    exchange = f"Answers {status} with {carried(answer)}."
    if body := operation.get("requestBody"):
        exchange = f"Takes {carried(body)}. {exchange}"
    return [
        f"### {name}",
        f"{operation['summary']} {operation['description']}",
        exchange,
        query and fields("Parameter", {"properties": query}),
    ]


def carried(message):
    ((media, content),) = message["content"].items()
    schema = content["schema"]
    if media == "application/json":
        return kind(schema)
    return f"`{media}` with parts called {', '.join(f'`{name}`' for name in schema['properties'])}"


def fields(heading, schema):
    def default(name, field):
        if name in schema.get("required", ()):
            return "required"
        return "" if field.get("default") is None else f"`{json.dumps(field['default'])}`"

    rows = [
        (f"`{name}`", kind(field), default(name, field), field.get("description", ""))
        for name, field in schema["properties"].items()
    ]
    return table([heading, "Type", "Default", "Notes"], rows)


def kind(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{anchor(name)})"
    if "anyOf" in schema:
        return " or ".join(map(kind, schema["anyOf"]))
    if "const" in schema:
        return f"`{schema['const']}`"
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "items" in schema:
        return f"list of {kind(schema['items'])}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map of {kind(values)}"
    if schema.get("maximum") == LARGEST_ID:
        return "integer"
    bounds = (f"{word} {schema[key]}" for key, word in BOUNDS.items() if key in schema)
    return " ".join([schema.get("format") or schema.get("type", "any"), *bounds])


def anchor(heading):
    return "".join(c for c in heading.lower().replace(" ", "-") if c.isalnum() or c in "-_")


def table(headings, rows):
    lines = (headings, ["---"] * len(headings), *rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


if __name__ == "__main__":
    KEPT.write_text(reference(), encoding="utf-8")
