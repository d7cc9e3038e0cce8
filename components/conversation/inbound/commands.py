"""Messages such as `/help`, which a Command takes before any chatter sees them."""

from functools import partial
from typing import Any, cast

from django.conf import settings
from django.utils.translation import gettext_noop

from components.calls.policy.gate import below_level
from components.calls.scope import Caller
from components.conversation.hub import Hub
from components.conversation.inbound.people import read_grant
from components.conversation.streams.live_stream import LiveStream
from components.conversation.streams.preferences import place_of
from components.conversation.turns.lifecycle import record_fault
from components.models import Turn, database
from components.models.phrase import Phrase, in_english, phrase, verbatim
from components.registry.catalog import Entry
from components.runtime.guard import Fault, attempt, attempt_within
from components.sdk import BaseCommand, ComponentType, Message
from components.sdk.command import prefix_in, split_command
from components.tracing.secrets import redact
from components.tracing.spans import span

_BARRED = phrase(gettext_noop("This sender is barred from the command."))


def _command_class(entry: Entry) -> type[BaseCommand]:
    return cast("type[BaseCommand]", entry.cls)


def commands_in(hub: Hub, stream: LiveStream) -> list[Entry]:
    """Those that are on here. One with `is_fallback` comes last, so that another may take its words."""
    gate, place = hub.gate, place_of(stream.row)
    serving = gate.serving(ComponentType.COMMAND, place.platform, place.chat_type)
    on = (entry for entry in serving if gate.policy.is_on(entry.signature, place))
    return sorted(on, key=lambda entry: bool(getattr(entry.cls, "is_fallback", False)))


def match_command(hub: Hub, stream: LiveStream, text: str) -> tuple[Entry, str] | None:
    """The first command that is on here and claims the text, and the text after its name."""
    all_commands = hub.gate.registry.catalog.of_kind(ComponentType.COMMAND)
    has_prefix = attempt(lambda: any(prefix_in(_command_class(entry), text) for entry in all_commands))
    if not isinstance(has_prefix, Fault) and not has_prefix.value:
        return None  # Most messages end here, before policy is asked about each command.
    for entry in commands_in(hub, stream):
        parts = attempt(partial(split_command, _command_class(entry), text))
        if not isinstance(parts, Fault) and parts.value:
            return entry, parts.value[1]
    return None


async def usable_commands(hub: Hub, stream: LiveStream, caller: Caller) -> list[type[BaseCommand]]:
    turn, usable = caller.turn, []
    sender_id = turn.trigger.sender_id if turn.trigger else ""
    for entry in commands_in(hub, stream):
        needed = hub.gate.policy.command_level(entry.signature, cls := _command_class(entry))
        if not await command_refusal(
            stream.row.platform, sender_id, entry.signature, turn.place.level, needed
        ):
            usable.append(cls)
    return usable


async def run_command(caller: Caller, message: Message, entry: Entry, text: str) -> None:
    """Run the command that a turn is for, and make its outcome the turn's."""
    turn = caller.turn.trace.turn
    outcome = await call_command(caller, message, entry, text, turn.level, is_typed=True)
    if isinstance(outcome, Fault):
        record_fault(caller, outcome)
        return
    error, turn.result = outcome
    if error:
        turn.status, turn.error = Turn.Status.FAILED, error


async def call_command(
    caller: Caller, message: Message, entry: Entry, text: str, level: int, is_typed: bool = False
) -> tuple[Phrase | None, str] | Fault:
    """Why it did not succeed, if it did not, and the text that it returned."""
    scope, cls = caller.turn, _command_class(entry)

    make = partial(
        cls, plugin=entry.plugin, stream_id=scope.stream.id, message_id=message.message_id, message=message
    )

    async def execute() -> tuple[Phrase | None, str]:
        command = make()
        returned: Any = await command.execute(message_text=text)
        scope.gate.registry.note_run(entry.signature, _route_fault(command))
        succeeded, said = returned if isinstance(returned, tuple) and len(returned) == 2 else (True, returned)
        said = redact(str(said or ""))
        return None if succeeded else verbatim(said), said

    # A grant is that of whoever started the turn, whichever sender a plugin has put in the message.
    sender_id = scope.trigger.sender_id if scope.trigger else ""
    needed = scope.gate.policy.command_level(entry.signature, cls)
    with span("command", entry.signature, text) as step:
        refusal = await command_refusal(scope.stream.platform, sender_id, entry.signature, level, needed)
        if refusal and is_typed and (on_refused := getattr(cls, "on_refused", None)):
            await attempt_within(settings.LIMITS.hook_seconds, lambda: on_refused(make()))
        outcome = (refusal, "") if refusal else await attempt_within(settings.LIMITS.step_seconds, execute)
        if isinstance(outcome, Fault):
            step.error = outcome.summary
            scope.gate.registry.note_run(entry.signature, outcome)
            return outcome
        error, step.output = result = outcome if isinstance(outcome, tuple) else outcome.value
        step.error = in_english(error)
    return result


def _route_fault(command: BaseCommand) -> Fault | None:
    """What a route raised. Its caller only gets a sentence."""
    return Fault.of(command._route_error) if command._route_error else None


async def command_refusal(
    platform: str, sender_id: str, signature: str, level: int, needed: int
) -> Phrase | None:
    if (granted := await database.read(read_grant, platform, sender_id, signature)) is not None:
        return None if granted else _BARRED
    return below_level(level, needed)
