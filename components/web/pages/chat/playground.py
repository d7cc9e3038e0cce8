"""The playground. Its messages, calls and trace come through its socket."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from components.calls.policy.rules import Place
from components.conversation.controls import configure_stream
from components.conversation.history.attachments import Upload
from components.conversation.inbound.receive import ID_CHARACTERS, Chat, Incoming, Refused, TooFast, receive
from components.conversation.parked import retry_all_in
from components.conversation.streams.chatter_choice import chatters_for, choose_chatter
from components.conversation.turns.stop import stop_turn
from components.models import Stream, database
from components.models.fields import ChatType, Level
from components.models.phrase import translated
from components.tracing.background import uninterruptible
from components.web.access import needs
from components.web.http.request import Request
from components.web.http.responses import done, invalid, problem
from components.web.pages.chat.offer import preview_offer, recorded_offer
from components.web.pages.chat.playground_list import Listed, latest_first, listed, playground_url
from components.web.pages.choices import known_platforms, platform_field
from components.web.sockets.playground import HEAD_START_SECONDS


class Acting(forms.Form):
    """Where the playground speaks, and as whom."""

    chat = forms.SlugField(max_length=64)
    platform = platform_field()
    chat_type = forms.ChoiceField(choices=ChatType.choices)
    sender = forms.CharField(max_length=ID_CHARACTERS, required=False)
    level = forms.TypedChoiceField(choices=Level.choices, coerce=int, required=False, empty_value=None)

    def conversation(self) -> Chat:
        data = self.cleaned_data
        return Chat(Stream.PLAYGROUND, data["platform"], data["chat_type"], data["chat"])


def with_acting(
    view: Callable[[Request, Acting], Awaitable[HttpResponse]],
) -> Callable[[Request], Coroutine[Any, Any, HttpResponse]]:
    async def checked(request: Request) -> HttpResponse:
        acting = Acting(request.POST)
        return await view(request, acting) if acting.is_valid() else invalid(acting)

    return checked


@needs("read", "talk")
@require_safe
def playground(request: Request) -> HttpResponse:
    if not request.GET and (latest := latest_first().first()):
        return redirect(playground_url(latest))
    defaults = {"chat": secrets.token_hex(4), "platform": "web", "chat_type": ChatType.PRIVATE.value}
    given: dict[str, Any] = request.GET.dict()
    acting = Acting(defaults | given)
    if not acting.is_valid() or "chat" not in given:
        usable = {name: value for name, value in acting.cleaned_data.items() if value}
        return redirect(f"{request.path}?{urlencode(defaults | usable)}")

    console, chat = request.console, acting.conversation()
    gate, stream = console.gate, Stream.objects.filter(pk=chat.stream_id).first()
    chosen = stream.chatter if stream else ""
    chatter = choose_chatter(gate, chat.platform, chat.chat_type, chosen)
    is_in_address = "sender" in given or "level" in given
    who = stream.acting_as if stream and stream.acting_as and not is_in_address else acting.cleaned_data
    sender = who["sender"] or request.actor
    usual_level = gate.policy.sender_levels.get((chat.platform, chat.qualify(sender)), Level.USER)
    level = who["level"] or usual_level
    place = Place(chat.platform, chat.chat_type, chat.stream_id, level, chatter.signature if chatter else "")
    recorded = recorded_offer(gate, place)
    # A conversation has no row until its first message, and its place already decides these two.
    preferences = console.hub.preferences
    here = stream or Stream(
        id=chat.stream_id, platform=chat.platform, chat_type=chat.chat_type, chat_id=chat.chat_id
    )
    context = {
        "chat": chat,
        "has_messages": stream is not None and stream.messages.exists(),
        "stream": stream,
        "page": listed(request),
        "unlisted": Listed(here, _("New conversation"), 1, playground_url(here)),
        "platforms": list(dict.fromkeys([*known_platforms(gate), chat.platform])),
        "voice_seconds": settings.LIMITS.voice_seconds,
        "chat_types": ChatType.choices,
        "sender": sender,
        "level": who["level"],
        "usual_level": Level(usual_level).label,
        "levels": Level.choices,
        "chatters": chatters_for(gate, chat.platform, chat.chat_type),
        "chosen_chatter": chosen,
        "automatic_chatter": choose_chatter(gate, chat.platform, chat.chat_type),
        "model": console.tasks.describe("actor", preferences.actor(here)),
        "persona": preferences.named_persona(here),
        "offer": recorded or preview_offer(gate, place),
        "offer_is_recorded": recorded is not None,
    }
    return render(request, "playground/page.html", context)


@needs("read", "talk")
@require_POST
@with_acting
async def send(request: Request, acting: Acting) -> HttpResponse:
    files = request.FILES.getlist("files")
    limit = settings.LIMITS.upload_bytes
    if sum(file.size or 0 for file in files) > limit:
        return problem(_("The files are over the limit of %(limit)s bytes.") % {"limit": limit}, 413)
    chat, sender = acting.conversation(), acting.cleaned_data["sender"] or request.actor
    incoming = Incoming(
        chat,
        sender,
        sender,
        request.POST.get("text", "").replace("\r\n", "\n"),
        mentioned=chat.chat_type == ChatType.GROUP and "mentioned" in request.POST,
        level=acting.cleaned_data["level"],
        uploads=[_upload_of(file) for file in files],
        account=request.actor,
    )
    try:
        await receive(request.console.hub, incoming)
    except Refused as refused:
        return problem(translated(refused.reason), 429 if isinstance(refused, TooFast) else 422)
    await _remember(chat.stream_id, acting_as(request, sender, incoming.level))
    return HttpResponse(status=204)


def _upload_of(file: "UploadedFile[bytes]") -> Upload:
    """By its bytes alone, sound in an MP4 or WebM file would pass for a video."""
    is_sound = (file.content_type or "").startswith("audio/")
    return Upload(file.name or "", file.read(), "voice" if is_sound else "")


def acting_as(request: Request, sender: str, level: int | None) -> dict[str, Any]:
    """As it is stored. Whoever spoke as themselves leaves a colleague to do the same."""
    return {"sender": "" if sender == request.actor else sender, "level": level}


@uninterruptible
async def _remember(stream_id: str, who: dict[str, Any]) -> None:
    # This write, and closing a request, can as well happen while the provider thinks.
    await asyncio.sleep(HEAD_START_SECONDS)
    await database.write(Stream.objects.filter(pk=stream_id).update, acting_as=who)


@needs("read", "talk")
@require_POST
@with_acting
async def stop(request: Request, acting: Acting) -> HttpResponse:
    stop_turn(request.console.hub, acting.conversation().stream_id)
    return HttpResponse(status=204)


@needs("read", "talk")
@require_POST
@with_acting
async def retry(request: Request, acting: Acting) -> HttpResponse:
    await retry_all_in(request.console.hub, acting.conversation().stream_id)
    return HttpResponse(status=204)


@needs("read", "talk")
@require_POST
@with_acting
async def set_chatter(request: Request, acting: Acting) -> HttpResponse:
    console, chat, chosen = request.console, acting.conversation(), request.POST.get("chatter", "")
    if chosen not in ("", *(e.signature for e in chatters_for(console.gate, chat.platform, chat.chat_type))):
        return problem(_("That chatter cannot serve this conversation."))
    try:
        await database.write(chat.store)
    except Refused as refused:
        return problem(translated(refused.reason))
    await configure_stream(console.hub, chat.stream_id, request.actor, chatter=chosen)
    return done(_("Saved. It holds from the next turn."))
