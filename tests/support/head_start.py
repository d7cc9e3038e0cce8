"""The work that every console process would repeat, done once in the process that they are forked from.

It imports the console under the settings of a scratch home. Each fork then reads its own settings.
A test of what a new process imports, or of how long a sign-in takes, needs `Server(cold=True)`.
"""

import atexit
import gc
import hashlib
import importlib
import io
import os
import sys
import threading
from contextlib import nullcontext, suppress
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from zipfile import ZipFile

import django
import lucide
from django.apps import apps
from django.conf import Settings, settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connections
from django.template.loader import get_template
from django.urls import reverse
from django.utils import translation

_ROOT = Path(__file__).resolve().parents[2]
_SETTINGS = "mofox_site.settings"
# None of these may open the database, start a thread, make an event loop or read a setting that tests vary.
_MODULES = """
    components.management.commands.start components.llm.transport mofox_site.urls
    aiohttp.web anyio autobahn.twisted.websocket chardet cryptography.fernet
    channels_redis.pubsub django.core.management.commands.migrate docstring_parser fastapi filetype
    httpcore2 jsonschema procrastinate psutil psycopg pygments.lexers redis.asyncio
    twisted.internet.asyncioreactor twisted.internet.endpoints twisted.web.http
    servestatic.middleware components.registry.mcp.connection components.web.http.middleware
    components.web.site.socket components.web.sockets
    anyio._backends._asyncio axes.backends axes.middleware axes.handlers.database
    django.contrib.messages.storage.cookie django.contrib.sessions.backends.cached_db
    django.db.migrations.executor markdown_it PIL.Image
    daphne.endpoints daphne.http_protocol daphne.ws_protocol django.db.models.sql.compiler
    django.core.cache.backends.locmem django.core.management.commands.shell mofox_site.cli
    openai._vendor.httpx_aiohttp.transport
"""
succeeded = threading.Event()
"""Set in a fork once its command has returned."""


def prepare(scratch):
    """In the parent, before any fork."""
    # The first to be registered runs last.
    atexit.register(_skip_teardown)
    os.chdir(scratch)
    os.environ.update(MOFOX_HOME=f"{scratch}/home", DJANGO_SETTINGS_MODULE=_SETTINGS)
    django.setup()
    for module in _MODULES.split():
        importlib.import_module(module)
    _warm_pages()
    _keep_icons_open()
    _remember_entry_points()
    _compile_bundled_plugins()
    _remember_password_hashes(Path(scratch))


def take_own_settings():
    """In a fork, once it has its environment. False if an import has already used a setting that differs."""
    scratch = sys.modules.pop(_SETTINGS)
    try:
        own = Settings(_SETTINGS)
    except ImproperlyConfigured:
        return True  # The command reads them again, and reports it.
    names = filter(str.isupper, vars(sys.modules[_SETTINGS]))
    changed = {name for name in names if getattr(own, name) != getattr(scratch, name, None)}
    # Django keeps each setting that has been read as an attribute.
    if (changed & vars(settings).keys()) - {"DATABASES", "INSTALLED_APPS"}:
        return False
    for name in changed:
        setattr(settings, name, getattr(own, name))
    connections.settings = connections.configure_settings(settings.DATABASES)
    # Defining the models has made a connection object, for the scratch home.
    del connections["default"]
    if "INSTALLED_APPS" in changed:
        apps.set_installed_apps(settings.INSTALLED_APPS)
    return True


def _skip_teardown():
    """Taking the interpreter apart would copy all the parent's memory, and cost more than a command."""
    if succeeded.is_set():
        connections.close_all()
        gc.collect()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def _warm_pages():
    """Fill the caches that a server's first pages would: templates, addresses and translations."""
    folder = _ROOT / "templates"
    for path in folder.rglob("*.html"):
        get_template(path.relative_to(folder).as_posix())
    for language, _ in settings.LANGUAGES:
        with translation.override(language):
            reverse("home")
    for model in apps.get_models():
        model._meta.get_fields()


def _keep_icons_open():
    """The library reads the whole index of its archive again for each icon."""
    archive = ZipFile(io.BytesIO(resources.files("lucide").joinpath("lucide.zip").read_bytes()))
    lucide.ZipFile = lambda *_: nullcontext(archive)


def _remember_entry_points():
    """Each scan for plugins asks every installed package. Those that a test adds are still read anew."""
    known = {one._path: one.entry_points for one in metadata.distributions() if hasattr(one, "_path")}
    read = metadata.PathDistribution.entry_points.fget
    metadata.PathDistribution.entry_points = property(
        lambda one: known[one._path] if one._path in known else read(one)
    )


def _compile_bundled_plugins():
    """The console compiles a plugin at each load. The same text in the same file gives the same code."""
    from components.registry.load import importing

    importing.compile = cache(compile)
    for path in (_ROOT / "plugins").glob("*/**/*.py"):
        importing.compile(path.read_bytes(), str(path), "exec", dont_inherit=True)


def _remember_password_hashes(folder):
    """A hash takes half a second, and most sign-ins ask for the same one. Each is worked out once."""
    work_out = hashlib.pbkdf2_hmac

    def remembered(*arguments, **options):
        known = folder / hashlib.sha256(repr((arguments, options)).encode()).hexdigest()
        if known.exists():
            return known.read_bytes()
        result = work_out(*arguments, **options)
        draft = folder / os.urandom(8).hex()
        with suppress(OSError):  # Some tests fill the disk.
            draft.write_bytes(result)
            draft.replace(known)
        return result

    hashlib.pbkdf2_hmac = remembered
