"""What stops a model from going on: too many rounds, calls that get nowhere, or spent tokens."""

from django.conf import settings
from django.db.models import F, Sum
from django.utils.translation import gettext_noop

from components.calls.scope import Caller
from components.models import Turn, database
from components.models.phrase import in_english, phrase
from components.sdk.llm import LLMLimitError
from components.tracing.spending import start_of_today

_SPENT = gettext_noop("This conversation has used its %(budget)s tokens for today.")
_TOO_MANY_ROUNDS = gettext_noop("Stopped after %(count)s rounds of calls without an answer.")
_SAME_CALL = gettext_noop("Stopped after the same call to %(name)s got nowhere %(count)s times.")
_NOTHING_NEW = gettext_noop("Stopped after %(count)s rounds of calls that brought nothing new.")


class LimitReached(LLMLimitError):
    def __init__(self, template: str, **values: object) -> None:
        self.reason = phrase(template, **values)
        super().__init__(in_english(self.reason))


class BudgetSpent(LimitReached):
    """The conversation has no tokens left today, or the installation no money."""


class PersonalBudgetSpent(BudgetSpent):
    """Whoever asks has no money left today."""


async def limit_reached(caller: Caller, offers_usables: bool) -> LimitReached | None:
    """Ask before each model request, since it counts the round."""
    if offers_usables:
        caller.rounds += 1
        if limit := _limit_of_calls(caller):
            return limit
    stream = caller.turn.stream
    budget = settings.LIMITS.daily_tokens if stream.daily_tokens is None else stream.daily_tokens
    if budget and await database.read(_tokens_today, caller.turn.trace.turn) >= budget:
        return BudgetSpent(_SPENT, budget=budget)
    return None


def _limit_of_calls(caller: Caller) -> LimitReached | None:
    limits = settings.LIMITS
    if caller.rounds > limits.model_rounds:
        return LimitReached(_TOO_MANY_ROUNDS, count=limits.model_rounds)
    for (name, _), count in caller.turn.failed_calls.most_common(1):
        if count >= limits.same_failing_call:
            return LimitReached(_SAME_CALL, name=name, count=count)
    if caller.rounds - 1 - caller.last_fruitful_round >= limits.fruitless_rounds:
        return LimitReached(_NOTHING_NEW, count=limits.fruitless_rounds)
    return None


def _tokens_today(turn: Turn) -> int:
    others = Turn.objects.filter(stream_id=turn.stream_id, started_at__gte=start_of_today()).exclude(
        pk=turn.pk
    )
    spent: int = others.aggregate(total=Sum(F("input_tokens") + F("output_tokens"), default=0))["total"]
    return spent + turn.input_tokens + turn.output_tokens
