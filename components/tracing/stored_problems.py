"""The problems that stored rows show. They hold for every process, and end with their cause.

All of it is for the database thread.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from components.models import (
    Component,
    Connection,
    Delivery,
    Exchange,
    Handover,
    Message,
    Plugin,
    Problem,
    Process,
    RecordEntry,
    Retry,
    Site,
    Stream,
)
from components.models.encryption import decrypt
from components.models.fields import ChatType
from components.models.phrase import Phrase, phrase
from components.sdk import ComponentType
from components.tracing.sources import Source
from components.tracing.spending import budget_problems, site_problems

_MCP_PREFIX = "mcp-"
MCP_SERVERS = Q(name__startswith=_MCP_PREFIX, folder="")
ALERT_PREFIX = "health:"
"""Begins the id of a chat message that tells of problems."""

_SHOWN_FOR = timedelta(days=1)
_USUAL_WAIT = timedelta(minutes=1)
_DETAIL_CHARACTERS = 1000
_FAILED = (*Delivery.MAY_RETRY, Delivery.State.UNKNOWN)
_ADDRESSES_THE_BOT = Q(mentioned=True) | Q(role=Message.Role.SYSTEM) | Q(stream__chat_type=ChatType.PRIVATE)

_NOT_CONNECTED = gettext_noop("The platform %(name)s is not connected.")
_ACCOUNT_AWAY = gettext_noop("The account %(account)s of the platform %(name)s is not connected.")
_NOT_STARTED = gettext_noop("The platform %(name)s did not start.")
_MCP_DOWN = gettext_noop("The MCP server %(name)s is not connected.")
_NOT_LOADED = gettext_noop("The plugin %(name)s did not load.")
_UNREADABLE_SECRET = gettext_noop(
    "No customer can sign in to the chat of %(name)s, as the secret key has changed. Replace its secret."
)
_UNANSWERED = gettext_noop("Messages that got no answer: %(count)s.")
_MISSED = gettext_noop("People who waited for a person in vain: %(count)s.")
_NO_WORKER = gettext_noop("No worker is running, so messages wait. Start one with: mofox worker")
_UNDELIVERED = {
    "waiting": gettext_noop("Replies that wait to be sent: %(count)s."),
    "failed": gettext_noop("Replies that were not delivered: %(count)s."),
}


def stored_problems() -> list[Problem]:
    found = [*_of_plugins(), *_of_platforms(), *_of_messages(), *_of_replies()]
    found += [*budget_problems(), *site_problems(), *_of_sites_secrets(), *_of_handovers()]
    if settings.IN_CLUSTER and all(process.role != Process.Role.WORKER for process in Process.living()):
        found.append(_problem(Source.WORKERS, "", phrase(_NO_WORKER)))
    return found


def is_mcp_server(plugin: Plugin) -> bool:
    return plugin.name.startswith(_MCP_PREFIX) and not plugin.folder


def unanswered() -> QuerySet[Message]:
    """The last day's parked messages whose senders still wait for an answer."""
    parked = Message.objects.filter(state=Message.State.PARKED)
    if not parked.exists():  # There is seldom one, and the whole query is slow to build.
        return parked.none()
    later = {"stream": OuterRef("stream"), "placed_at__gt": OuterRef("placed_at")}
    reset = RecordEntry.objects.filter(kind=RecordEntry.Kind.RESET, **later)
    answered_by_hand = Message.objects.filter(marks__has_key="by_hand", **later)
    # That turn had the parked message before it, so to answer it too might do a thing twice.
    asked_again = Message.objects.filter(
        _ADDRESSES_THE_BOT,
        role=Message.Role.USER,
        sender_id=OuterRef("sender_id"),
        state=Message.State.READ,
        withdrawn=False,
        **later,
    )
    # A chat client has had its error, and repeats the request itself.
    of_a_chat_client = Exchange.objects.filter(pk=OuterRef("message_id"))
    parked = parked.filter(
        _ADDRESSES_THE_BOT, created_at__gte=timezone.now() - _SHOWN_FOR, stream__paused=False
    )
    return (
        parked.exclude(stream__transport__in=(Stream.PLAYGROUND, Stream.REPLAY))
        .exclude(retry__state=Retry.State.WAIVED)
        .exclude(Exists(reset) | Exists(answered_by_hand) | Exists(asked_again) | Exists(of_a_chat_client))
    )


def undelivered() -> dict[str, QuerySet[Delivery]]:
    """Replies that have waited unusually long, and the last day's failures in chats not reached since."""
    unsent, now = Delivery.objects.filter(state__in=(Delivery.State.WAITING, *_FAILED)), timezone.now()
    if not unsent.exists():  # As in `unanswered`.
        return dict.fromkeys(_UNDELIVERED, unsent.none())
    # Or an alert that cannot be sent would be the cause of the next.
    replies = Delivery.objects.exclude(message__message_id__startswith=ALERT_PREFIX)
    reached = Delivery.objects.filter(
        stream=OuterRef("stream"), state=Delivery.State.DELIVERED, pk__gt=OuterRef("pk")
    )
    failed = replies.filter(state__in=_FAILED)
    return {
        "waiting": replies.filter(state=Delivery.State.WAITING, message__created_at__lt=now - _USUAL_WAIT),
        "failed": failed.filter(message__created_at__gte=now - _SHOWN_FOR).exclude(Exists(reached)),
    }


def _problem(source: Source, subject: str, summary: Phrase, detail: str = "", **more: object) -> Problem:
    return Problem(
        source=source, subject=subject, summary=summary, detail=detail[:_DETAIL_CHARACTERS], **more
    )


def _of_plugins() -> Iterator[Problem]:
    for plugin in Plugin.objects.filter(status=Plugin.Status.FAILED, enabled=True).only("folder", "error"):
        if is_mcp_server(plugin):
            summary = phrase(_MCP_DOWN, name=plugin.name.removeprefix(_MCP_PREFIX))
            yield _problem(Source.MCP, plugin.name, summary, plugin.error)
        else:
            yield _problem(Source.PLUGIN, plugin.name, phrase(_NOT_LOADED, name=plugin.name), plugin.error)


def _of_platforms() -> Iterator[Problem]:
    adapters = Component.objects.filter(
        kind=ComponentType.ADAPTER, missing=False, enabled=True, plugin__status=Plugin.Status.LOADED
    )
    rows = adapters.values_list("signature", "plugin", "plugin__title", "plugin__error")
    for signature, plugin, title, error in rows:
        name = title or plugin
        accounts = list(Connection.objects.filter(adapter=signature))
        away = [account for account in accounts if not account.connected]
        if f"{signature}: " in error:
            yield _problem(Source.PLATFORM, signature, phrase(_NOT_STARTED, name=name), error)
        elif away and away == accounts:
            yield _disconnection(signature, phrase(_NOT_CONNECTED, name=name), away)
        else:
            # After a day, an account that stays away is taken to be out of use.
            for one in away:
                if one.account and one.changed_at > timezone.now() - _SHOWN_FOR:
                    summary = phrase(_ACCOUNT_AWAY, account=one.account, name=name)
                    yield _disconnection(f"{signature} {one.account}", summary, [one])


def _disconnection(subject: str, summary: Phrase, accounts: Sequence[Connection]) -> Problem:
    since = max(account.changed_at for account in accounts)
    errors = (one.error for one in accounts if one.error and not one.error_is_over(accounts))
    return _problem(Source.PLATFORM, subject, summary, " ".join(errors), since=since)


def _of_sites_secrets() -> Iterator[Problem]:
    for site in Site.objects.filter(enabled=True):
        try:
            decrypt(site.encrypted_secret)
        except InvalidToken:
            yield _problem(Source.SITE, site.platform, phrase(_UNREADABLE_SECRET, name=site.name))


def _of_messages() -> Iterator[Problem]:
    found = unanswered().aggregate(count=Count("*"), since=Min("created_at"))
    if found["count"]:
        yield _problem(Source.UNANSWERED, "", phrase(_UNANSWERED, count=found["count"]), since=found["since"])


def _of_handovers() -> Iterator[Problem]:
    """Those of the last day, until someone takes a conversation again."""
    missed = Handover.objects.filter(state=Handover.State.MISSED, ended_at__gte=timezone.now() - _SHOWN_FOR)
    if not missed.exists():  # As in `unanswered`.
        return
    taken_since = Handover.objects.filter(taken_at__gt=OuterRef("ended_at"))
    found = missed.exclude(Exists(taken_since)).aggregate(count=Count("*"), since=Min("ended_at"))
    if found["count"]:
        yield _problem(Source.HANDOVER, "", phrase(_MISSED, count=found["count"]), since=found["since"])


def _of_replies() -> Iterator[Problem]:
    for subject, replies in undelivered().items():
        found = replies.aggregate(count=Count("*"), since=Min("message__created_at"))
        if found["count"]:
            summary = phrase(_UNDELIVERED[subject], count=found["count"])
            error = replies.order_by("pk").values_list("error", flat=True).last() or ""
            yield _problem(Source.UNDELIVERED, subject, summary, error, since=found["since"])
