import gc
import os
import socket
from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.urls import reverse

from components.host.console import Console
from components.host.deployment import CannotRun
from components.host.server.home import migrate, prepare_first_admin, using_home
from components.host.server.serving import serve, services_reached
from components.web.routing import build_application, load_pages_soon

_EVERY_INTERFACE = ("0.0.0.0", "::")


class Command(BaseCommand):
    help = "Set up the home folder, load plugins and serve the console."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="The address to listen on (default 127.0.0.1)."
        )
        parser.add_argument("--port", type=int, default=8000, help="Default 8000; 0 takes a free one.")
        parser.add_argument("--watch", action="store_true", help="Reload a plugin when its files are saved.")

    def handle(self, *args: Any, host: str, port: int, watch: bool, **options: Any) -> None:
        gc.freeze()  # `mofox_site/cli.py` has held collections off, and what was imported needs none.
        gc.enable()
        with services_reached(), using_home():
            _check_port(host, port)
            migrate()
            token = prepare_first_admin()
            name = "127.0.0.1" if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
            # On every interface, with no public address, it is reached by names that we cannot know.
            settings.ALLOWED_HOSTS.append(
                "*" if host in _EVERY_INTERFACE and not settings.PUBLIC_URL else name
            )
            try:
                serve(build_application, host, port, partial(self._announce, name, token), watch)
            except CannotRun as refusal:
                raise CommandError(refusal) from None

    def _announce(self, host_name: str, token: str | None, console: Console, port: int) -> None:
        local_url = f"http://{host_name}:{port}"
        url = console.webhook.base_url = settings.PUBLIC_URL or local_url
        console.deployment.listening_at(url, port)
        self.stdout.write(f"MoFox Console keeps its data in {settings.HOME}")
        if settings.IN_CLUSTER:
            self.stdout.write("It is part of a cluster, so turns run only where `worker` runs.")
        elif os.environ.get("REDIS_URL"):
            self.stdout.write("REDIS_URL is not used, since a cluster also needs PostgreSQL as DATABASE_URL.")
        if token:
            link = url + reverse("welcome", args=[token])
            self.stdout.write(f"Open this one-time link to set your password:\n\n  {link}\n\n")
        self.stdout.write(f"Serving on {local_url}/ (Ctrl+C stops it)")
        self.stdout.flush()
        load_pages_soon()


def _check_port(host: str, port: int) -> None:
    """Before anything starts, since starting resumes unfinished turns."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
        ) from None
