from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.utils import timezone

from components.models import Call, Delivery, Message
from components.operations.backup.restoring import restore_backup


class Command(BaseCommand):
    help = "Restore a backup into this home and its database, which may be of another kind than the backup's."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="A file that `backup` wrote.")
        parser.add_argument(
            "--replace", action="store_true", help="Set aside the installation that is here. It is kept."
        )

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        manifest, notes = restore_backup(file.expanduser().resolve(), replace)
        made = timezone.localtime(manifest.created_at)
        self.stdout.write(f"Restored the backup of {made:%Y-%m-%d %H:%M %Z} into {settings.HOME}.")
        messages = Message.objects.filter(Message.UNANSWERED).count()
        calls = Call.objects.filter(status__in=[Call.Status.PENDING, Call.Status.APPROVED]).count()
        replies = Delivery.objects.filter(state=Delivery.State.WAITING).count()
        if messages or calls or replies:
            notes.append(
                f"It has work waiting (messages: {messages}, calls: {calls}, replies: {replies}). "
                "If the original ran on after the backup, it may have done that work already."
            )
        for note in notes:
            self.stdout.write(note)
