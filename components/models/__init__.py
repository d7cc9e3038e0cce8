from components.models.accounts import AuditEntry, ChatLink, LinkCode, Role, Token, User
from components.models.attachments import Attachment
from components.models.calls import Call
from components.models.deliveries import Connection, Delivery, MessageDetail
from components.models.facts import Fact, FollowedPerson, MemorySwitch, Person
from components.models.handovers import Handover
from components.models.knowledge import Document, KnowledgeBase, Passage
from components.models.options import Options
from components.models.personas import Assignment, Persona, Sticker
from components.models.plugins import Component, HttpApi, McpTool, Plugin
from components.models.policies import CommandGrant, Grant, Mode, PolicyRule, PolicyVersion, SenderLevel
from components.models.problems import Announced, Problem, Retry
from components.models.processes import Process, Revision
from components.models.providers import PersonUsage, Price, Provider, TaskModel, TaskUsage, Usage
from components.models.record import RecordEntry
from components.models.schedules import Hook, HookEvent, Schedule
from components.models.search import SearchEntry, SearchVector, TurnWords
from components.models.sites import Audience, Site, SiteUsage
from components.models.streams import Exchange, FormerId, Message, Progress, Stream
from components.models.turns import Check, Offer, SentRequest, Turn

__all__ = [
    "Announced",
    "Assignment",
    "Attachment",
    "Audience",
    "AuditEntry",
    "Call",
    "ChatLink",
    "Check",
    "CommandGrant",
    "Component",
    "Connection",
    "Delivery",
    "Document",
    "Exchange",
    "Fact",
    "FollowedPerson",
    "FormerId",
    "Grant",
    "Handover",
    "Hook",
    "HookEvent",
    "HttpApi",
    "KnowledgeBase",
    "LinkCode",
    "McpTool",
    "MemorySwitch",
    "Message",
    "MessageDetail",
    "Mode",
    "Offer",
    "Options",
    "Passage",
    "Person",
    "PersonUsage",
    "Persona",
    "Plugin",
    "PolicyRule",
    "PolicyVersion",
    "Price",
    "Problem",
    "Process",
    "Progress",
    "Provider",
    "RecordEntry",
    "Retry",
    "Revision",
    "Role",
    "Schedule",
    "SearchEntry",
    "SearchVector",
    "SenderLevel",
    "SentRequest",
    "Site",
    "SiteUsage",
    "Sticker",
    "Stream",
    "TaskModel",
    "TaskUsage",
    "Token",
    "Turn",
    "TurnWords",
    "Usage",
    "User",
]
