"""Following a plugin's imports, variables and base classes to each place where it uses the host.

A value of unknown type is not followed, so this misses some faults. It should report none that is not one.
"""

import ast
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from components.compat import paths, sql
from components.compat.check.things import (
    SDK_PATH,
    Absent,
    Thing,
    everything_in,
    instance_from,
    member_of,
    module_at,
    result_of,
    takes_keyword,
)
from components.compat.unsupported import why_unsupported
from components.sdk import BaseRouter, EventType
from components.sdk.events import NEVER_PUBLISHED

Kind = Literal["absent", "keyword", "unsupported", "event"]
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Scope = dict[str, Thing | None]

TAKEN_FOR_GRANTED = {
    **sql.REQUIREMENTS,
    "fastapi": "fastapi",
    "mofox_wire": "mofox-wire",
}
"""Neo-MoFox always has these packages, so manifests leave them out. By the name that is imported."""

_PROBES = ("hasattr", "getattr", "setattr")


@dataclass(frozen=True)
class Finding:
    kind: Kind
    name: str
    detail: str = ""


@dataclass
class Reading:
    findings: dict[Finding, str] = field(default_factory=dict)
    """Each with the first file and line that has it."""
    imports: dict[str, str] = field(default_factory=dict)
    """The top-level packages that it imports outside any `try`, likewise."""
    packages: set[str] = field(default_factory=set)
    """The requirements, of those taken for granted, that it uses."""


def read_plugin(sources: Mapping[str, ast.Module]) -> Reading:
    """`sources` is by file name."""
    reading, own = Reading(), _OwnNames.of(sources)
    readers = [_FileReader(name, reading, own) for name in sources]
    for reader, module in zip(readers, sources.values(), strict=True):
        reader.visit(module)
    # Functions come last, when the names of their module and the classes of all modules are known.
    for reader in readers:
        reader.read_functions()
    return reading


@dataclass
class _OwnNames:
    """What the plugin provides itself, anywhere in its source."""

    of_classes: set[str] = field(default_factory=set)
    """Members that its own classes may have."""
    of_anything: set[str] = field(default_factory=set)
    """Attributes that it sets on other objects, or asks for before it uses them."""
    bases: dict[str, list[Thing | str]] = field(default_factory=dict)
    """Each class's bases: the host's, or the name of another."""

    @classmethod
    def of(cls, sources: Mapping[str, ast.Module]) -> "_OwnNames":
        own = cls()
        for node in (node for module in sources.values() for node in ast.walk(module)):
            match node:
                case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name, ctx=ast.Store()):
                    own.of_classes.add(name)
                case ast.Attribute(attr=name, ctx=ast.Store()):
                    own.of_anything.add(name)
                case ast.Call(func=ast.Name(id=probe), args=[_, ast.Constant(value=str(name)), *_]):
                    if probe in _PROBES:
                        own.of_anything.add(name)
                case ast.ClassDef(body=body):
                    own.of_classes.update(name for statement in body for name in _bound_by(statement))
        return own

    def host_base(self, class_name: str) -> Thing | None:
        """The host's class that this one extends, if it has no base that is unknown."""
        names, found = [class_name], []
        for name in names:
            if name not in self.bases and name not in ("ABC", "object"):
                return None
            for base in self.bases.get(name, ()):
                if isinstance(base, Thing):
                    found.append(base.value)
                elif base not in names:
                    names.append(base)
        if len(set(found)) != 1 or "__getattr__" in self.of_classes:
            return None
        return Thing(found[0].__name__, found[0], is_instance=True)


def _bound_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [statement.name]
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [node.id for node in names if isinstance(node.ctx, ast.Store)]


def _is_super(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "super"


def _is_of_self(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "self"


class _FileReader(ast.NodeVisitor):
    """Each `visit` of an expression gives the host's thing that it stands for, or None."""

    def __init__(self, file_name: str, reading: Reading, own: _OwnNames) -> None:
        self._file_name, self._reading, self._own = file_name, reading, own
        self._scope: Scope = {}
        self._waiting: list[tuple[Function, Scope, str]] = []
        self._class_name = ""
        self._outside_class: Scope | None = None
        self._self: Thing | None = None
        self._attributes: Scope = {}
        """What the methods of the class that is being read have put on `self`."""
        self._tries = 0

    def read_functions(self) -> None:
        attributes: dict[str, Scope] = defaultdict(dict)
        for function, outer, class_name in self._waiting:  # It grows, by the functions inside these.
            self._attributes = attributes[class_name] if class_name else {}
            self._scope = dict(outer)
            parameters = [node for node in ast.walk(function.args) if isinstance(node, ast.arg)]
            self._scope |= {one.arg: self._annotated(one.annotation) for one in parameters}
            if class_name and "self" in self._scope:
                self._scope["self"] = self._own.host_base(class_name)
            self._self = self._scope.get("self")
            for statement in function.body if isinstance(function.body, list) else [function.body]:
                self.visit(statement)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        for expression in (*node.decorator_list, *node.args.defaults):
            self.visit(expression)
        outer = self._scope if self._outside_class is None else self._outside_class
        self._waiting.append((node, outer, self._class_name))
        self._scope[node.name] = None

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._waiting.append((node, self._scope, ""))

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        bases = self._own.bases.setdefault(node.name, [])
        for base in node.bases:
            thing = self.visit(base)
            bases.append(thing if thing and isinstance(thing.value, type) else ast.unparse(base))
        before = self._scope, self._class_name, self._outside_class
        if self._outside_class is None:
            self._outside_class = self._scope
        self._scope, self._class_name = dict(self._scope), node.name
        for statement in (*node.decorator_list, *node.body):
            self.visit(statement)
        self._scope, self._class_name, self._outside_class = before
        self._scope[node.name] = None

    def visit_If(self, node: ast.If) -> None:
        if not ast.unparse(node.test).endswith("TYPE_CHECKING"):
            self.generic_visit(node)
            return
        # These imports never run, but they say what the type hints mean.
        reading, self._reading = self._reading, Reading()
        for statement in node.body:
            self.visit(statement)
        self._reading = reading
        for statement in node.orelse:
            self.visit(statement)

    def visit_Try(self, node: ast.Try) -> None:
        self._tries += 1
        self.generic_visit(node)
        self._tries -= 1

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module, top = self._import(alias.name, node), alias.name.partition(".")[0]
            if alias.asname:
                self._scope[alias.asname] = module
            else:
                self._scope[top] = module_at(top) if top == "src" else None

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = None if node.level else self._import(node.module or "", node)
        for alias in node.names:
            if alias.name == "*":
                self._scope |= everything_in(module) if module else {}
            else:
                self._scope[alias.asname or alias.name] = self._member(module, alias.name, alias)

    def visit_Assign(self, node: ast.Assign) -> None:
        self._assign(node.targets, self.visit(node.value))

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        value = self.visit(node.value) if node.value else None
        self._assign([node.target], value or self._annotated(node.annotation))

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self._assign([node.target], self.visit(node.value))

    def _visit_comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> None:
        """Its variables are bound after the place where they are used."""
        for child in sorted(ast.iter_child_nodes(node), key=lambda one: one not in node.generators):
            self.visit(child)

    visit_ListComp = visit_SetComp = visit_GeneratorExp = visit_DictComp = _visit_comprehension

    def visit_Name(self, node: ast.Name) -> Thing | None:
        if isinstance(node.ctx, ast.Store):
            self._scope[node.id] = None
        return self._scope.get(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> Thing | None:
        if self._self and _is_super(node.value):
            return self._member(self._self, node.attr, node)
        if _is_of_self(node) and node.attr in self._attributes:
            return self._attributes[node.attr]
        thing = self.visit(node.value)
        is_own = thing is self._self and node.attr in self._own.of_classes
        if is_own or node.attr in self._own.of_anything or node.attr.startswith("__"):
            return None
        return self._member(thing, node.attr, node)

    def visit_Await(self, node: ast.Await) -> Thing | None:
        """A function's hint is for its awaited result. To await a value gives something else."""
        thing: Thing | None = self.visit(node.value)
        return thing if isinstance(node.value, ast.Call) else None

    def visit_Call(self, node: ast.Call) -> Thing | None:
        called = self.visit(node.func)
        for argument in (*node.args, *node.keywords):
            self.visit(argument)
        if called is None:
            return None
        for keyword in node.keywords:
            if keyword.arg and not takes_keyword(called, keyword.arg):
                self._note(Finding("keyword", called.label, keyword.arg), keyword)
        return result_of(called)

    def _assign(self, targets: list[ast.expr], value: Thing | None) -> None:
        for target in targets:
            self.visit(target)
            if isinstance(target, ast.Name):
                self._scope[target.id] = value
            elif isinstance(target, ast.Attribute) and _is_of_self(target):
                self._attributes[target.attr] = value

    def _annotated(self, annotation: ast.expr | None) -> Thing | None:
        match annotation:
            case ast.BinOp(left=left, right=ast.Constant(value=None)):
                return self._annotated(left)
            case ast.Name(id=name) | ast.Constant(value=str(name)):
                thing = self._scope.get(name.removesuffix(" | None"))
                return instance_from(thing.value) if thing else None
        return None

    def _import(self, path: str, node: ast.stmt) -> Thing | None:
        top = path.partition(".")[0]
        if top == "src" or path == SDK_PATH:
            try:
                return module_at(path)
            except Absent:
                self._note(Finding("absent", path), node)
        elif top in TAKEN_FOR_GRANTED:
            needed = sql.REQUIREMENTS.values() if top in sql.REQUIREMENTS else [TAKEN_FOR_GRANTED[top]]
            self._reading.packages.update(needed)
        elif not self._tries:
            self._reading.imports.setdefault(top, self._place(node))
        return None

    def _member(self, thing: Thing | None, name: str, node: ast.AST) -> Thing | None:
        try:
            member = member_of(thing, name) if thing else None
        except Absent as absent:
            self._note(Finding("absent", str(absent)), node)
            return None
        if member is None:
            return None
        if isinstance(member.value, paths.NeedsSql):
            self._reading.packages.update(sql.REQUIREMENTS.values())
        elif member.value is BaseRouter:
            self._reading.packages.add("fastapi")
        elif isinstance(member.value, EventType) and member.value in NEVER_PUBLISHED:
            self._note(Finding("event", member.value.name), node)
        elif reason := why_unsupported(member.value):
            self._note(Finding("unsupported", member.label, reason), node)
        return member

    def _note(self, finding: Finding, node: ast.AST) -> None:
        self._reading.findings.setdefault(finding, self._place(node))

    def _place(self, node: ast.AST) -> str:
        return f"{self._file_name}:{getattr(node, 'lineno', 1)}"
