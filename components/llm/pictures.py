"""Makes a request's pictures acceptable: of a type that providers read, and within a size that they take."""

import base64
import io
from collections.abc import Callable, Sequence

from components.sdk.llm import ROLE, Content, Image, LLMPayload, Text

UNSEEN = Text("[an image, which you cannot see]")

# How the types that providers read begin, in base64.
_PORTABLE_TYPES = {"/9j/": "jpeg", "iVBOR": "png", "UklGR": "webp"}
_READABLE_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_MOST_PIXELS = 64_000_000
_SIDES = (2048, 1024, 512)


def type_of(picture: Image) -> str | None:
    """The picture's type, if it is one that providers read."""
    return next((kind for start, kind in _PORTABLE_TYPES.items() if picture.value.startswith(start)), None)


def pictures_in(payloads: Sequence[LLMPayload]) -> list[Image]:
    """Oldest first. Only those in users' messages are sent."""
    said = [payload for payload in payloads if payload.role == ROLE.USER]
    return [part for payload in said for part in payload.content if isinstance(part, Image)]


def size_of(pictures: Sequence[Image]) -> int:
    """In bytes, as they are sent."""
    return sum(len(picture.value) for picture in pictures)


def with_portable_types(payloads: Sequence[LLMPayload]) -> list[LLMPayload]:
    """Each GIF, or picture of a rare type, becomes a PNG of its first frame. It blocks."""

    def portable(picture: Image) -> Image:
        return picture if type_of(picture) else _redrawn(picture, "PNG", _SIDES[0]) or picture

    return _replaced(payloads, portable)


def with_newest(payloads: Sequence[LLMPayload], count: int) -> list[LLMPayload]:
    """Only so many pictures stay. A placeholder stands for each of the older ones."""
    older = iter([UNSEEN] * (len(pictures_in(payloads)) - count))
    return _replaced(payloads, lambda picture: next(older, picture))


def within(payloads: Sequence[LLMPayload], size: int) -> list[LLMPayload]:
    """Only the newest pictures that fit stay. If not even one does, it is scaled down. It blocks."""
    pictures = pictures_in(payloads)
    while len(pictures) > 1 and size_of(pictures) > size:
        del pictures[0]
    kept = with_newest(payloads, len(pictures))
    return kept if size_of(pictures) <= size else _replaced(kept, lambda picture: _scaled(picture, size))


def _scaled(picture: Image, size: int) -> Content:
    for side in _SIDES:
        smaller = _redrawn(picture, "JPEG", side)
        if smaller and len(smaller.value) <= size:
            return smaller
    return UNSEEN


def _redrawn(picture: Image, kind: str, side: int) -> Image | None:
    """The first frame, at most `side` pixels each way. None if it cannot be read."""
    import PIL.Image
    import PIL.ImageOps

    try:
        with PIL.Image.open(io.BytesIO(base64.b64decode(picture.value)), formats=_READABLE_FORMATS) as opened:
            if opened.width * opened.height > _MOST_PIXELS:
                return None
            opened.thumbnail((side, side))
            frame = PIL.ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        return None
    on_white = PIL.Image.new("RGB", frame.size, "white")
    on_white.paste(frame, mask=frame)
    written = io.BytesIO()
    on_white.save(written, kind)
    return Image(written.getvalue())


def _replaced(payloads: Sequence[LLMPayload], change: Callable[[Image], Content]) -> list[LLMPayload]:
    def changed(payload: LLMPayload) -> LLMPayload:
        parts = [change(part) if isinstance(part, Image) else part for part in payload.content]
        return LLMPayload(ROLE.USER, parts)

    return [changed(payload) if payload.role == ROLE.USER else payload for payload in payloads]
