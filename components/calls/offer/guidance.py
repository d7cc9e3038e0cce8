"""What a source of usables, such as an MCP server, says about how to use them together.

It is added to the description of the first of that source's usables in a request. So it costs nothing where
none is offered, changes only when the offer does, and never stands among the system prompt's instructions.
"""

import json
from collections.abc import Sequence
from typing import Any

from components.registry.catalog import Usable

_PREFACE = "Its server's notes on all of its tools, which an admin has accepted: "


def schemas_of(usables: Sequence[Usable]) -> list[dict[str, Any]]:
    """The schemas for one request, with each source's guidance once."""
    schemas = []
    told: set[str] = set()
    for usable in usables:
        schema, guidance = usable.schema, usable.cls._guidance_
        if guidance and guidance not in told:
            told.add(guidance)
            schema = _with_notes(schema, guidance)
        schemas.append(schema)
    return schemas


def _with_notes(schema: dict[str, Any], guidance: str) -> dict[str, Any]:
    # Quoted as JSON, so that it is plain where the notes end.
    notes = _PREFACE + json.dumps(guidance, ensure_ascii=False)
    function = schema["function"]
    description = f"{function.get('description', '')}\n\n{notes}".lstrip()
    return schema | {"function": function | {"description": description}}
