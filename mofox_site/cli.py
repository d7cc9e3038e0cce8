"""The `mofox` command."""

import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
_ASKS_FOR_HELP: list[list[str]] = [[], ["help"], ["--help"], ["-h"]]


def main() -> None:
    # Imports leave little garbage, and looking for it as often as usual takes a tenth of a start.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if sys.argv[1:2] == ["start"]:
        gc.disable()  # Until the command has been imported.
    if sys.argv[1:3] == ["plugin", "check"]:
        # It has a scratch home, and loading the settings would create the user's.
        from components.management.commands.plugin import Command

        Command().run_from_argv(sys.argv)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "mofox_site.settings"
    try:
        # Django would hide a mistake in the environment behind "Unknown command".
        import mofox_site.settings  # noqa: F401
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    if sys.argv[1:] in _ASKS_FOR_HELP:
        sys.stdout.write(_own_commands())
    else:
        execute_from_command_line(sys.argv)


def _own_commands() -> str:
    """Django's own list would bury these among fifty others, such as `flush` and `runserver`."""
    django.setup()
    lines = [
        f"  {name:<18}{load_command_class(app, name).help}"
        for name, app in sorted(get_commands().items())
        if app == "components"
    ]
    hint = "Add --help to a command for its options. `help --commands` lists Django's commands too."
    return "\n".join(["MoFox Console's commands:", "", *lines, "", hint, ""])
