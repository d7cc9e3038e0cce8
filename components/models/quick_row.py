"""A base for the models of which every turn makes a row.

Django's constructor works out anew, for each field of each row, where its value comes from. That was about
3% of a turn's CPU. Here it is worked out once for a model, and `pre_init` and `post_init` are not sent. A row
that is read from the database, or given a related object, is still left to Django.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from django.db import models
from django.db.models.base import ModelState


class _Defaults(NamedTuple):
    constant: dict[str, Any]
    """It names every field."""
    made_anew: dict[str, Callable[[], Any]]


@cache
def _defaults_of(model: type[models.Model]) -> _Defaults:
    fields = model._meta.concrete_fields
    made_anew = {f.attname: f.get_default for f in fields if f.has_default() and callable(f.default)}
    constant = {f.attname: None if f.attname in made_anew else f.get_default() for f in fields}
    return _Defaults(constant, made_anew)


class QuickRow(models.Model):
    class Meta:
        abstract = True

    def __init__(self, *in_order: Any, **named: Any) -> None:
        defaults = _defaults_of(type(self))
        if in_order or not named.keys() <= defaults.constant.keys():
            super().__init__(*in_order, **named)
            return
        made = {name: make() for name, make in defaults.made_anew.items() if name not in named}
        vars(self).update(defaults.constant | made | named, _state=ModelState())
