"""The socket that every page has: the navigation's counts, and word that something changed."""

import hashlib
from typing import Any
from urllib.parse import parse_qs

import orjson
from asgiref.sync import async_to_sync
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _

from components.models import Call, Handover, User, database
from components.tracing.live import APPROVALS, INBOX, SETUP, TURNS, Live, unpack
from components.web.sockets.consumer import PushingConsumer, is_own_origin

Event = dict[str, Any]

_SIGNED_OUT = 4401
_RECONNECT = 4000
# Reconnecting checks the login and the role again, and renews memberships that the layer would let lapse.
_LIFE_SECONDS = 3600
_SECONDS_TO_GET_A_COOKIE = 1


def login_topic(session_key: str) -> str:
    return f"login.{hashlib.sha256(session_key.encode()).hexdigest()}"


def _person_topic(person: User) -> str:
    return f"person.{person.pk}"


@async_to_sync
async def close_sockets_of(live: Live, person: User, renewed_login: str = "") -> None:
    """Have a person's open pages load again, as whoever they now are. For a view's thread."""
    live.publish(_person_topic(person), "sign_out", renewed_login=renewed_login)


def _alert(call: Call) -> Event:
    """A notification of a call. It can show on a locked screen, so it holds no arguments."""
    is_pending = call.status == Call.Status.PENDING
    title = _("%(name)s waits for approval") if is_pending else _("The outcome of %(name)s is unknown")
    return {
        "title": title % {"name": call.signature.split(":", 2)[-1]},
        "body": _("Asked by %(sender)s") % {"sender": call.sender_name} if call.sender_name else "",
        "url": reverse("approval", args=[call.id]),
    }


def _alert_of_handover(stream_id: str, platform: str) -> Event:
    """Nor does this hold the summary."""
    url = reverse("inbox-conversation", args=[stream_id])
    return {"title": _("Someone waits for a person"), "body": platform, "url": url}


class NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


class PageSocket(PushingConsumer):
    rights = frozenset({"read"})

    def __init__(self) -> None:
        super().__init__()
        self._login = ""
        self._may_decide = False
        self._waiting: set[str] = set()
        self._in_inbox: set[str] | None = None
        """The streams that wait for a person, once they have been read."""

    @property
    def user(self) -> User:
        scope: Any = self.scope
        user: User = scope["user"]
        return user

    def topics(self) -> list[str]:
        rights = self.user.rights
        return ([APPROVALS, SETUP] if "read" in rights else []) + ([INBOX] if "attend" in rights else [])

    async def connect(self) -> None:
        scope: Any = self.scope
        if not is_own_origin(scope) or not self.rights <= getattr(scope["user"], "rights", frozenset()):
            await self.close()
            return
        language = parse_qs(scope["query_string"].decode("latin-1")).get("language", [""])[0]
        translation.activate(language if language in dict(settings.LANGUAGES) else settings.LANGUAGE_CODE)
        self._login = login_topic(scope["session"].session_key)
        self._may_decide = "decide" in scope["user"].rights
        # Watching comes before reading, so that nothing falls between the two.
        for topic in (self._login, _person_topic(scope["user"]), *self.topics()):
            await self.watch(topic)
        await self.accept()
        self.plan("renew", _LIFE_SECONDS, lambda: self.close(_RECONNECT))
        frame = await self.read_inbox() if "attend" in self.user.rights else {}
        if "read" in self.user.rights:
            await self._read_waiting()
            problems = len(self.console.health.current)
            frame |= {"waiting": len(self._waiting), "problems": problems, "changed": "approvals"}
        await self.push(**frame, **await self.current_state())

    async def read_inbox(self) -> Event:
        """Its count, and an alert if someone has come to wait since it was last read."""
        rows = Handover.waiting().order_by("due_at").values_list("stream_id", "stream__platform")
        waiting = await database.read(lambda: dict(rows))
        known, self._in_inbox = self._in_inbox, set(waiting)
        new = [] if known is None else [stream_id for stream_id in waiting if stream_id not in known]
        alert = {"alert": _alert_of_handover(new[-1], waiting[new[-1]])} if new else {}
        return {"inbox": len(waiting), **alert}

    async def _read_waiting(self) -> None:
        self._waiting = await database.read(lambda: set(Call.needing_a_person().values_list("pk", flat=True)))

    async def current_state(self) -> Event:
        return {}

    async def push(self, **frame: Any) -> None:
        await self.send(orjson.dumps(frame).decode())

    async def live_call(self, event: Event) -> None:
        call, alert = unpack(Call, event), None
        if call.status in (Call.Status.PENDING, Call.Status.UNKNOWN) and not call.resolved_by:
            if self._may_decide and call.id not in self._waiting:
                alert = _alert(call)
            self._waiting.add(call.id)
        else:
            self._waiting.discard(call.id)
        await self.push(waiting=len(self._waiting), changed="approvals", alert=alert)

    async def live_calls_erased(self, event: Event) -> None:
        await self._read_waiting()
        await self.push(waiting=len(self._waiting), changed="approvals")

    async def live_inbox(self, event: Event) -> None:
        await self.push(**await self.read_inbox(), changed="inbox")

    async def live_setup(self, event: Event) -> None:
        await self.push(changed="setup")

    async def live_knowledge(self, event: Event) -> None:
        await self.push(changed="knowledge")

    async def live_health(self, event: Event) -> None:
        await self.push(problems=event["problems"], changed="health")

    async def live_schedules(self, event: Event) -> None:
        await self.push(changed="schedules")

    async def live_sign_out(self, event: Event) -> None:
        if event.get("renewed_login") == self._login:
            # A page that loaded again before its browser had the new cookie would end the login.
            self.plan("leave", _SECONDS_TO_GET_A_COOKIE, lambda: self.close(_SIGNED_OUT))
        else:
            await self.close(_SIGNED_OUT)


class TracesSocket(PageSocket):
    def topics(self) -> list[str]:
        return [*super().topics(), TURNS]

    async def live_turn(self, event: Event) -> None:
        await self.push(changed="turns")
