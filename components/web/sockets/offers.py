"""A turn's offer as the playground shows it. Most turns offer the same, so it is drawn once for all."""

from django.template.loader import render_to_string
from django.utils.translation import get_language

from components.calls.offer.store import read_offer
from components.models import Offer, Turn, database

_MOST_KEPT = 16

_drawn: dict[object, str] = {}


async def offer_html(turn: Turn) -> str | None:
    """None while it runs, and if it is not a chatter's: a command or a summary says nothing of the next."""
    if not turn.offer_id or ":chatter:" not in turn.director:
        return None
    key = (get_language(), turn.offer_id, str(turn.shown))
    if key not in _drawn:
        stored = await database.read(Offer.objects.filter(pk=turn.offer_id).first)
        if stored is None:
            return None
        if len(_drawn) >= _MOST_KEPT:
            forget_offers()
        context = {"offer": read_offer(Turn(offer=stored, shown=turn.shown)), "offer_is_recorded": True}
        _drawn[key] = render_to_string("playground/offer.html", context)
    return _drawn[key]


def forget_offers() -> None:
    _drawn.clear()
