"""A program or plugin that was written against a release keeps working."""

import importlib
import inspect
from pathlib import Path

import pytest

from components import compat
from tests.promises.public_names import members_of, other_names, parameters_of

RELEASED = (Path(__file__).parent / "released" / "names.txt").read_text(encoding="utf-8").splitlines()
NOT_PYTHON = ("route ", "command ", "setting ")


def signature_of(parameters):
    return inspect.signature(eval(f"lambda {parameters[1:-1]}: None"))


def takes_every_call(released, present):
    """Whether calls that fit the released parameters, by position or by name, fit the present ones."""
    old, new = signature_of(released), signature_of(present)
    positional = [p for p in old.parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    by_name = [p for p in old.parameters.values() if p.kind == p.KEYWORD_ONLY]
    if [p.name for p in positional] != list(new.parameters)[: len(positional)]:
        return False
    gathering = {p.kind for p in old.parameters.values() if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    try:
        new.bind(*positional, **{p.name: p for p in by_name})
        new.bind(
            *(p for p in positional if p.default is p.empty),
            **{p.name: p for p in by_name if p.default is p.empty},
        )
    except TypeError:
        return False
    return gathering <= {p.kind for p in new.parameters.values()}


def is_kept(line):
    path, _, parameters = line.partition(" ")
    module, _, name = path.partition(":")
    *owners, last = name.split(".")
    try:
        owner = importlib.import_module(module)
    except ImportError:
        return False
    for one in owners:
        owner = getattr(owner, one, None)
    if not hasattr(owner, last):
        return inspect.isclass(owner) and any(last in members_of(base) for base in owner.__mro__)
    return not parameters or takes_every_call(parameters, parameters_of(getattr(owner, last)))


def test_every_released_python_name_is_kept():
    compat.install()
    assert [line for line in RELEASED if not line.startswith(NOT_PYTHON) and not is_kept(line)] == []


def test_every_released_route_command_and_setting_is_kept():
    assert {line for line in RELEASED if line.startswith(NOT_PYTHON)} - set(other_names()) == set()


@pytest.mark.parametrize(
    ("present", "fits"),
    [
        ("(a, b=..., c=..., *, d=...)", True),
        ("(a, b, *, d=...)", False),
        ("(a, renamed=..., *, d=...)", False),
        ("(a, b=..., *, d=..., needed)", False),
        ("(a, b=...)", False),
    ],
)
def test_a_changed_signature_is_noticed(present, fits):
    assert takes_every_call("(a, b=..., *, d=...)", present) is fits


def test_a_plugin_can_still_use_the_package_that_came_with_the_first_release():
    assert importlib.import_module("json_repair").loads("{a: 1") == {"a": 1}
