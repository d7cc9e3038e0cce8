import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword

from components.operations.accounts import COMMAND_LINE, note_new_password


class Command(changepassword.Command):
    """Django's command, with an entry in the audit log."""

    help = "Set a new password for someone who signs in, such as admin."

    def handle(self, *args: Any, **options: Any) -> str:
        said = super().handle(*args, **options)
        note_new_password(options["username"] or getpass.getuser(), COMMAND_LINE)
        return str(said)
