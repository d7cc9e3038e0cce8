"""One person, as a platform knows them, and the rows that bear their id."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast

from components.models import Message, Person, Stream, Turn
from components.sdk.permission_api import person_digest


@dataclass(frozen=True)
class Sender:
    platform: str
    id: str
    """As it is stored. One from the API begins with `api:`."""

    def __str__(self) -> str:
        return f"{self.platform}:{self.id}"

    @property
    def person_id(self) -> str:
        """The digest that plugins know them by."""
        return person_digest(self.platform, self.id)

    def row(self) -> QuerySet[Person]:
        """Retention prunes it once they have been silent for long, while other things may stay."""
        return Person.objects.filter(platform=self.platform, user_id=self.id)

    def messages(self) -> QuerySet[Message]:
        """What they wrote, without its copies in replays."""
        written = Message.objects.filter(
            sender_id=self.id, role=Message.Role.USER, stream__platform=self.platform
        )
        return written.exclude(stream__transport=Stream.REPLAY)

    def streams(self) -> QuerySet[Stream]:
        """Those in which a message bears their id, without replays."""
        theirs = Message.objects.filter(sender_id=self.id, stream=OuterRef("pk"))
        return Stream.objects.filter(Exists(theirs), platform=self.platform).exclude(transport=Stream.REPLAY)

    def turns(self) -> QuerySet[Turn]:
        """Those that took a message of theirs, or the outcome of a call that they asked for."""
        streams = self.streams()
        taken = Message.objects.filter(sender_id=self.id, stream__in=streams).exclude(role=Message.Role.BOT)
        # The cast has SQLite go through those streams in an index. Looking up each turn takes thrice as long.
        turns = Turn.objects.alias(key=Cast("pk", TextField())).filter(key__in=taken.values("turn_id"))
        return turns.filter(stream__in=streams)
