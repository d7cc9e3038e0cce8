"""Images in a result go to the chat, since as text they would only fill the model's context."""

import re
from typing import Any

from components.runtime.threads import in_own_thread
from components.sdk.llm import Image
from components.sdk.send_api import send_image

_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")
_MOST_IMAGES = 8
_DEEPEST = 8


async def deliver_images(value: Any, stream_id: str) -> Any:
    """Send each image in `value`, and return the value with a note in its place."""
    found: list[str] = []
    if isinstance(value, dict | list | tuple):
        await in_own_thread(lambda: _with_notes(value, found, {}))
    else:
        _with_notes(value, found, {})
    if not found:
        return value
    images = list(dict.fromkeys(found))[:_MOST_IMAGES]
    sent = [data for data in images if await send_image(data, stream_id, processed_plain_text="[image]")]
    return _with_notes(value, [], dict.fromkeys(sent, "[an image, already sent to the chat]"))


def _with_notes(item: Any, found: list[str], notes: dict[str, str], depth: int = 0) -> Any:
    """It adds each image to `found`."""
    if isinstance(item, Image) or (isinstance(item, str) and _DATA_URL.match(item)):
        data = item.value if isinstance(item, Image) else item.partition(",")[2]
        found.append(data)
        return notes.get(data, "[an image that could not be sent]")
    if isinstance(item, dict) and depth < _DEEPEST:
        return {key: _with_notes(child, found, notes, depth + 1) for key, child in item.items()}
    if isinstance(item, list | tuple) and depth < _DEEPEST:
        return [_with_notes(child, found, notes, depth + 1) for child in item]
    return item
