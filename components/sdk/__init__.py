"""All that plugin authors import."""

import sys

from components.sdk import (
    action_api,
    adapter_api,
    agent_api,
    chat_api,
    command_api,
    component_api,
    config_api,
    event_api,
    knowledge_api,
    llm_api,
    log_api,
    memory_api,
    message_api,
    permission_api,
    plugin_api,
    prompt_api,
    schedule_api,
    send_api,
    service_api,
    storage_api,
    stream_api,
    task_api,
    timetable_api,
)
from components.sdk.adapter import BaseAdapter, Envelope
from components.sdk.agent import BaseAgent
from components.sdk.aliases import MovedModules
from components.sdk.chatter import BaseChatter
from components.sdk.command import BaseCommand, CommandNode, cmd_route
from components.sdk.config import BaseConfig, Field, SectionBase, config_section
from components.sdk.events import BaseEventHandler, EventDecision, EventType
from components.sdk.history import History, OlderHistory
from components.sdk.kinds import ChatType, ComponentState, ComponentType, PermissionLevel
from components.sdk.llm import (
    ROLE,
    Audio,
    Content,
    Image,
    LLMContextManager,
    LLMError,
    LLMLimitError,
    LLMPayload,
    LLMRequest,
    LLMResponse,
    LLMUsable,
    ModelEntry,
    ModelSet,
    TaskType,
    Text,
    ToolCall,
    ToolRegistry,
    ToolResult,
    estimate_tokens,
)
from components.sdk.log_api import get_logger
from components.sdk.messages import Message, MessageType
from components.sdk.persona import Manner, Persona, get_manner, get_persona, get_stickers
from components.sdk.plugin import BasePlugin, register_plugin
from components.sdk.prompts.policies import RenderPolicy
from components.sdk.prompts.templates import PromptTemplate
from components.sdk.query import Query, Table
from components.sdk.results import ChatterResult, Failure, Stop, Success, Wait, WaitResumeEvent
from components.sdk.router import BaseRouter
from components.sdk.schedules import TriggerType
from components.sdk.send_api import send_emoji, send_file, send_image, send_text, send_video, send_voice
from components.sdk.service import BaseService
from components.sdk.service_api import get_service
from components.sdk.streams import ChatStream, StreamContext
from components.sdk.usables import BaseAction, BaseTool, TransientError

sys.meta_path.append(MovedModules())

__all__ = [
    "ROLE",
    "Audio",
    "BaseAction",
    "BaseAdapter",
    "BaseAgent",
    "BaseChatter",
    "BaseCommand",
    "BaseConfig",
    "BaseEventHandler",
    "BasePlugin",
    "BaseRouter",
    "BaseService",
    "BaseTool",
    "ChatStream",
    "ChatType",
    "ChatterResult",
    "CommandNode",
    "ComponentState",
    "ComponentType",
    "Content",
    "Envelope",
    "EventDecision",
    "EventType",
    "Failure",
    "Field",
    "History",
    "Image",
    "LLMContextManager",
    "LLMError",
    "LLMLimitError",
    "LLMPayload",
    "LLMRequest",
    "LLMResponse",
    "LLMUsable",
    "Manner",
    "Message",
    "MessageType",
    "ModelEntry",
    "ModelSet",
    "OlderHistory",
    "PermissionLevel",
    "Persona",
    "PromptTemplate",
    "Query",
    "RenderPolicy",
    "SectionBase",
    "Stop",
    "StreamContext",
    "Success",
    "Table",
    "TaskType",
    "Text",
    "ToolCall",
    "ToolRegistry",
    "ToolResult",
    "TransientError",
    "TriggerType",
    "Wait",
    "WaitResumeEvent",
    "action_api",
    "adapter_api",
    "agent_api",
    "chat_api",
    "cmd_route",
    "command_api",
    "component_api",
    "config_api",
    "config_section",
    "estimate_tokens",
    "event_api",
    "get_logger",
    "get_manner",
    "get_persona",
    "get_service",
    "get_stickers",
    "knowledge_api",
    "llm_api",
    "log_api",
    "memory_api",
    "message_api",
    "permission_api",
    "plugin_api",
    "prompt_api",
    "register_plugin",
    "schedule_api",
    "send_api",
    "send_emoji",
    "send_file",
    "send_image",
    "send_text",
    "send_video",
    "send_voice",
    "service_api",
    "storage_api",
    "stream_api",
    "task_api",
    "timetable_api",
]
