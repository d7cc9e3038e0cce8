"""The search index. `components.knowledge.index` fills and reads it."""

from django.db import models

from components.models.facts import Fact
from components.models.knowledge import Passage
from components.models.streams import Message
from components.models.turns import Turn


class SearchEntry(models.Model):
    """The words of one row of another table. It has one of the source fields, and goes when that row goes.

    On SQLite, triggers copy `words` to a full-text table, which also has a view of them. A migration that
    rebuilds this table must drop those and make them again. Adding a nullable ForeignKey does not rebuild it.
    """

    scope = models.BigIntegerField(help_text="A digest of the name of what is searched together.")
    words = models.BinaryField(help_text="A digest of each of its terms: see `index/tokens.py`.")
    length = models.PositiveIntegerField(help_text="In terms.")
    wants_vector = models.BooleanField(default=True)

    passage = models.ForeignKey(Passage, models.CASCADE, null=True, db_index=False, related_name="+")
    message = models.ForeignKey(Message, models.CASCADE, null=True, db_index=False, related_name="+")
    fact = models.ForeignKey(Fact, models.CASCADE, null=True, db_index=False, related_name="+")

    SOURCES = ("passage", "message", "fact")

    class Meta:
        indexes = [
            models.Index(fields=["scope", "id", "length"], name="entries_of_a_scope"),
            models.Index(fields=["passage"], condition=models.Q(passage__isnull=False), name="passage_entry"),
            models.Index(fields=["message"], condition=models.Q(message__isnull=False), name="message_entry"),
            models.Index(fields=["fact"], condition=models.Q(fact__isnull=False), name="fact_entry"),
        ]

    def __str__(self) -> str:
        return f"entry {self.pk}"


class SearchVector(models.Model):
    """An entry's embedding. Both forms are empty if the model refused the text."""

    entry = models.OneToOneField(SearchEntry, models.CASCADE, primary_key=True, related_name="vector")
    scope = models.BigIntegerField()
    model = models.BigIntegerField(help_text="A digest of the embedding model's address and name.")
    sketch = models.CharField(max_length=64, help_text="256 bits that are alike for vectors that are alike.")
    numbers = models.BinaryField(help_text="One signed byte for each dimension.")

    class Meta:
        indexes = [models.Index(fields=["model", "scope", "entry", "sketch"], name="sketches_of_a_scope")]

    def __str__(self) -> str:
        return f"vector {self.pk}"


class TurnWords(models.Model):
    """What a turn is found by: see `conversation/turns/search.py`.

    The database finds each beginning of each word. On SQLite triggers do that, as for `SearchEntry`.
    """

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    words = models.TextField(help_text="Each scrambled, and after a space.")

    def __str__(self) -> str:
        return self.turn_id
