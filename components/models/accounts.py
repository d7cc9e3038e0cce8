"""People who sign in, their linked platform accounts, programs' tokens, and the log of what each did."""

import hashlib
import secrets
from typing import Literal

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils.translation import gettext_lazy as _

from components.models.streams import Stream

Right = Literal["read", "talk", "decide", "attend", "administer"]


class Role(models.TextChoices):
    ADMIN = "admin", _("admin")
    APPROVER = "approver", _("approver")
    AUTHOR = "author", _("author")
    VIEWER = "viewer", _("viewer")
    SUPPORT = "support", _("support")
    CHAT = "chat", _("chat")


RIGHTS: dict[str, frozenset[Right]] = {
    Role.ADMIN: frozenset({"read", "talk", "decide", "attend", "administer"}),
    Role.APPROVER: frozenset({"read", "decide"}),
    Role.AUTHOR: frozenset({"read", "talk"}),
    Role.VIEWER: frozenset({"read"}),
    Role.SUPPORT: frozenset({"attend"}),
    Role.CHAT: frozenset({"talk"}),
}


class RoleHolder(models.Model):
    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)

    class Meta:
        abstract = True

    @property
    def rights(self) -> frozenset[Right]:
        return RIGHTS[self.role]


class User(AbstractBaseUser, RoleHolder):
    username = models.CharField(_("username"), max_length=150, unique=True)

    objects = BaseUserManager()

    USERNAME_FIELD = "username"

    def __str__(self) -> str:
        return self.username


class Token(RoleHolder):
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    platform = models.CharField(max_length=64, blank=True, help_text="The one platform of a chat token.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"token:{self.name}"

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    @classmethod
    def issue(cls, name: str, role: str, platform: str = "") -> str:
        """Store a new token and return its secret, which is not kept."""
        secret = f"mfx_{secrets.token_urlsafe(32)}"
        cls.objects.create(name=name, role=role, platform=platform, digest=cls.digest_of(secret))
        return secret


class ChatLink(models.Model):
    """A private chat whose other side has proved to be this user."""

    stream = models.OneToOneField(Stream, models.CASCADE, related_name="link")
    user = models.ForeignKey(User, models.CASCADE, related_name="chat_links")
    language = models.CharField(max_length=16)
    hears_of_problems = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.stream.platform}:{self.stream.chat_id}"


class LinkCode(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    language = models.CharField(max_length=16)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"for {self.user}"


class AuditEntry(models.Model):
    """Who decided or changed what."""

    actor = models.CharField(max_length=160, db_index=True)
    action = models.CharField(max_length=40, db_index=True)
    subject = models.TextField()
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    stream_id = models.CharField(
        max_length=64, blank=True, help_text="Where the call that was decided was made."
    )
    sender = models.CharField(
        max_length=320, blank=True, help_text="Who asked for that call, as platform:id."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"
