"""A Command answers a message such as `/notes list`, with no model involved."""

import inspect
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

from components.sdk.component import ChatComponent
from components.sdk.kinds import ComponentType, PermissionLevel
from components.sdk.messages import Message
from components.sdk.ownership import OwnedTable
from components.sdk.plugin import BasePlugin
from components.sdk.schema.signatures import first_paragraph, named_parameters, resolve_hint

Method = TypeVar("Method", bound=Callable[..., Any])

host_prefixes: OwnedTable[str, None] = OwnedTable()
"""The prefixes that plugins have added for every command, beside `/`."""


@dataclass
class CommandNode:
    name: str
    handler: Callable[..., Any] | None = None
    children: dict[str, "CommandNode"] = field(default_factory=dict)
    description: str = ""


def cmd_route(*path: str) -> Callable[[Method], Method]:
    """Run the method for these words after the command's name. With none, it is the command's root."""

    def mark(method: Method) -> Method:
        vars(method)["_routes_"] = (*vars(method).get("_routes_", ()), path)
        return method

    return mark


class BaseCommand(ChatComponent):
    component_type = ComponentType.COMMAND
    command_name: ClassVar[str]
    command_description: ClassVar[str]
    permission_level: ClassVar[PermissionLevel] = PermissionLevel.USER
    command_prefix: ClassVar[str] = "/"
    _route_error: Exception | None = None
    """What a route raised, for the host to show."""

    def __init__(
        self, plugin: BasePlugin, stream_id: str, message_id: str = "", message: Message | None = None
    ) -> None:
        self.plugin = plugin
        self.stream_id = stream_id
        self.message_id = message_id
        self._message = message

    @classmethod
    def match(cls, parts: list[str]) -> int:
        """How many of a message's words name this command, or 0. Override it for aliases."""
        return int(bool(parts) and parts[0] == cls.name)

    async def execute(self, message_text: str) -> tuple[bool, str]:
        """Run with the text after the command's name. The returned text is not sent to the chat."""
        return await self._route_and_execute(message_text)

    @cached_property
    def _root(self) -> CommandNode:
        root = CommandNode(self.name, description=self.description)
        for base in reversed(type(self).__mro__):
            for name, member in vars(base).items():
                for path in getattr(member, "_routes_", ()):
                    node = root
                    for word in path:
                        node = node.children.setdefault(word, CommandNode(word))
                    node.handler = getattr(self, name)
                    node.description = first_paragraph(member.__doc__) or node.description
        return root

    async def _route_and_execute(self, command_text: str) -> tuple[bool, str]:
        words = _split(command_text)
        node, path = self._root, [self.command_prefix + self.name]
        while words and words[0] in node.children:
            node = node.children[words[0]]
            path.append(words.pop(0))
        if node.handler is None:
            return bool(command_text.strip()), "\n".join(usage_lines(node, path))
        return await self._call_handler(node.handler, words)

    async def _generate_help(self, node: CommandNode, remaining: list[str]) -> tuple[bool, str]:
        """A node's parameters and sub-commands, after any words that it does not know."""
        unknown = [f"Unknown: {' '.join(remaining)}"] if remaining else []
        name = self.command_prefix + self.name if node is self._root else node.name
        return True, "\n".join([*unknown, *usage_lines(node, [name])])

    async def _call_handler(self, handler: Callable[..., Any], args: list[str]) -> tuple[bool, str]:
        """Call a route's method with these words as its arguments."""
        try:
            arguments = _fill(handler, args)
        except ValueError as error:
            return False, str(error)
        try:
            result = handler(*arguments.args, **arguments.kwargs)
            result = await result if inspect.isawaitable(result) else result
        except Exception as error:  # noqa: BLE001
            self._route_error = error
            return False, f"{type(error).__name__}: {error}"
        if isinstance(result, tuple) and len(result) == 2:
            return bool(result[0]), str(result[1])
        return True, str(result)


def prefix_in(cls: type[BaseCommand], text: str) -> str | None:
    """The prefix that the text begins with, if the command answers to it."""
    for prefix in (cls.command_prefix, *host_prefixes.snapshot(), "/"):
        if prefix and text.lstrip().startswith(prefix):
            return prefix
    return None


def split_command(cls: type[BaseCommand], text: str) -> tuple[str, str] | None:
    """The words that name the command and the text after them, or None if the text is not for it."""
    text = text.strip()
    prefix = prefix_in(cls, text)
    if prefix is None:
        return None
    rest = text.removeprefix(prefix)
    words = rest.split()
    count = cls.match(words) if words else 0
    return (" ".join(words[:count]), "".join(rest.split(maxsplit=count)[count:])) if count else None


def _split(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.whitespace += "\u3000\u00a0"
    # In a chat, "#" starts no comment and a backslash is part of a path.
    lexer.commenters = lexer.escape = ""
    try:
        return list(lexer)
    except ValueError:
        return text.split()  # An unpaired quote, as in "don't".


def usage_lines(node: CommandNode, path: list[str]) -> list[str]:
    lines = []
    if node.handler:
        parameters = named_parameters(node.handler)
        slots = [f"<{one.name}>" if one.default is one.empty else f"[{one.name}]" for one in parameters]
        lines.append(" ".join([*path, *slots]) + (f": {node.description}" if node.description else ""))
    for word, child in node.children.items():
        lines += usage_lines(child, [*path, word])
    return lines


def _fill(handler: Callable[..., Any], words: list[str]) -> inspect.BoundArguments:
    arguments, unused = inspect.signature(handler).bind_partial(), list(words)
    missing = []
    for name, parameter in arguments.signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            arguments.arguments[name] = tuple(_value(word, parameter, handler) for word in unused)
            unused = []
        elif parameter.kind is parameter.VAR_KEYWORD:
            break
        elif unused:
            arguments.arguments[name] = _value(unused.pop(0), parameter, handler)
        elif parameter.default is parameter.empty:
            missing.append(name)
    if missing:
        raise ValueError(f"Missing: {', '.join(missing)}.")
    return arguments


def _value(word: str, parameter: inspect.Parameter, handler: Callable[..., Any]) -> Any:
    try:
        return _convert(word, resolve_hint(parameter, handler))
    except (ValueError, TypeError, ArithmeticError) as error:
        raise ValueError(f"{word!r} is not a valid {parameter.name}: {error}") from error


def _convert(word: str, hint: Any) -> Any:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _convert(word, inner[0])
    if origin in (Union, UnionType):
        *earlier, last = (option for option in inner if option is not NoneType)
        for option in earlier:
            try:
                return _convert(word, option)
            except ValueError:
                continue
        return _convert(word, last)
    if origin is Literal:
        choices = {str(choice): choice for choice in inner}
        if word not in choices:
            raise ValueError(f"use one of {', '.join(choices)}")
        return choices[word]
    if list in (origin, hint):
        return [
            _convert(part.strip(), inner[0] if inner else str) for part in word.split(",") if part.strip()
        ]
    if hint is bool:
        return word.lower() in ("true", "1", "yes", "on")
    return word if hint is Any else hint(word)
