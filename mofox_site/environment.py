"""What the operator's environment says: the home folder, the secret key, the address and the database."""

import os
import secrets
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import dj_database_url
import platformdirs
import tzlocal
from django.core.exceptions import ImproperlyConfigured
from dotenv import load_dotenv
from filelock import FileLock


def read_env_file(folder: Path) -> None:
    path = folder / ".env"
    try:
        load_dotenv(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def home_folder() -> Path:
    default = platformdirs.user_data_dir("mofox-console", appauthor=False)
    home = Path(os.environ.get("MOFOX_HOME") or default).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"MOFOX_HOME: cannot create {home}: {error.strerror}.") from None
    return home


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        # The processes of a cluster may all start at once.
        with FileLock(home / "secret_key.lock"):
            if not path.exists():
                (draft := home / "secret_key.new").touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50), encoding="utf-8")
                draft.replace(path)
    return path.read_text(encoding="utf-8-sig").strip()


def plugin_folders() -> list[Path]:
    listed = os.environ.get("MOFOX_PLUGIN_DIRS", "").split(os.pathsep)
    return [Path(folder).expanduser().resolve() for folder in listed if folder]


def model_context() -> int | None:
    """The window, in tokens, of the model that MOFOX_MODEL names."""
    written = os.environ.get("MOFOX_MODEL_CONTEXT", "").strip()
    if not written:
        return None
    if not written.isdecimal() or int(written) == 0:
        raise ImproperlyConfigured("MOFOX_MODEL_CONTEXT: expected a number of tokens, such as 32768.")
    return int(written)


def public_url() -> SplitResult | None:
    if not (text := os.environ.get("MOFOX_PUBLIC_URL")):
        return None
    url = urlsplit(text.lower())
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        raise ImproperlyConfigured(
            f"MOFOX_PUBLIC_URL={text}: expected an address with no path, such as https://bot.example.com."
        )
    # Browsers leave a default port out of the Origin header.
    return url._replace(netloc=url.netloc.removesuffix(":443" if url.scheme == "https" else ":80"), path="")


def time_zone() -> str:
    name = os.environ.get("MOFOX_TIME_ZONE") or tzlocal.get_localzone_name() or "UTC"
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ImproperlyConfigured(
            f"MOFOX_TIME_ZONE={name}: expected a name such as Asia/Shanghai."
        ) from None
    return name


def database(home: Path) -> dict[str, Any]:
    try:
        chosen = dict(dj_database_url.config()) if os.environ.get("DATABASE_URL") else {}
    except ValueError as error:
        raise ImproperlyConfigured(f"DATABASE_URL: {error}") from None
    if chosen and "sqlite" not in str(chosen["ENGINE"]):
        return chosen
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": Path(str(chosen["NAME"])).resolve() if chosen else home / "console.sqlite3",
        "OPTIONS": {
            # Without both WAL and IMMEDIATE, concurrent read-then-write transactions fail at once.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": (
                "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL;PRAGMA secure_delete=ON;"
                # The server checkpoints sooner, in the background. This is 64 MB, cut back to 16 afterwards.
                "PRAGMA wal_autocheckpoint=16000;PRAGMA journal_size_limit=16000000;"
                "PRAGMA fullfsync=ON"  # Or a sync on macOS stops at the drive's cache.
            ),
        },
    }


def redis_url(database: dict[str, Any]) -> str:
    """Empty unless this is a cluster, which takes PostgreSQL too. Other programs set REDIS_URL as well."""
    if not (url := os.environ.get("REDIS_URL")) or "postgresql" not in database["ENGINE"]:
        return ""
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured("REDIS_URL: expected an address such as redis://127.0.0.1:6379.")
    if not (find_spec("procrastinate") and find_spec("channels_redis")):
        raise ImproperlyConfigured(
            'A cluster needs more packages. In the project\'s folder, run: pip install ".[cluster]"'
        )
    return url
