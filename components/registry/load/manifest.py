"""A plugin's `manifest.json`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pydantic import AfterValidator, BeforeValidator, ConfigDict, ValidationError

from components.registry.errors import LoadError
from components.registry.load.platform_guide import PlatformGuide, guide_if_meant
from components.sdk.aliases import PLUGIN_ALIASES, STOOD_IN_FOR
from components.sdk.config.handwritten import parse_json, read_text
from components.sdk.schema.lenient import Lenient


def _plugin_name(name: str) -> str:
    # It becomes a folder name and the first part of signatures.
    if not re.fullmatch(r"\w([\w .-]{0,98}\w)?", name):
        raise ValueError("use up to 100 letters, digits, underscores, hyphens and dots")
    return name


def _as_text(value: Any) -> str:
    """Any value will do for what is only shown, such as a list of authors."""
    parts = value.values() if isinstance(value, dict) else value
    return ", ".join(map(_as_text, parts)) if isinstance(value, list | dict) else str(value)


def split_dependency(entry: str) -> tuple[str, SpecifierSet]:
    """The name and the versions in `name`, `name>=1.2` or `name:>=1.2`."""
    name = re.split(r"[<>=!~:]", entry, maxsplit=1)[0]
    return name.strip(), SpecifierSet(entry[len(name) :].lstrip(":"), prereleases=True)


def _accepted_by(parse: Any) -> AfterValidator:
    def check(text: str) -> str:
        if text:
            parse(text)
        return text

    return AfterValidator(check)


_Text = Annotated[str, BeforeValidator(_as_text)]


class _Part(Lenient):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)


class Dependencies(_Part):
    plugins: list[Annotated[str, _accepted_by(split_dependency)]] = []
    components: list[str] = []


class Included(_Part):
    component_type: str = ""
    component_name: str = ""
    dependencies: list[str] = []


def _readable_entries(given: Any) -> list[Included]:
    """`include` only describes the plugin, so an entry of another shape must not keep it from loading."""
    entries = []
    for entry in given if isinstance(given, list) else ():
        with suppress(ValidationError):
            entries.append(Included.model_validate(entry))
    return entries


class Manifest(_Part):
    model_config = ConfigDict(extra="allow")  # `get_manifest` gives every key as an attribute.

    name: Annotated[str, AfterValidator(_plugin_name)]
    version: str = ""
    description: _Text = ""
    author: _Text = ""
    entry_point: str = "plugin.py"
    dependencies: Annotated[
        Dependencies, BeforeValidator(lambda given: {"plugins": given} if isinstance(given, list) else given)
    ] = Dependencies()
    include: Annotated[list[Included], BeforeValidator(_readable_entries)] = []
    min_core_version: Annotated[str, _accepted_by(Version)] = ""
    python_dependencies: list[Annotated[str, _accepted_by(Requirement)]] = []
    dependencies_required: bool = True
    cluster_safe: bool = False
    """It keeps no state in memory that matters, so every process of a cluster may run it."""
    example: bool = False
    enabled_by_default: bool = True
    """If not, it is not imported until someone switches it on, which installs its packages."""
    platform: Annotated[Any, BeforeValidator(guide_if_meant)] = None

    @property
    def guide(self) -> PlatformGuide | None:
        return self.platform if isinstance(self.platform, PlatformGuide) else None

    @property
    def required_plugins(self) -> dict[str, SpecifierSet]:
        listed = (split_dependency(entry) for entry in self.dependencies.plugins if entry)
        return {
            PLUGIN_ALIASES.get(name, name): SpecifierSet() if name in STOOD_IN_FOR else wanted
            for name, wanted in listed
        }

    @property
    def foreign_components(self) -> list[str]:
        """The signatures in other plugins that each of its usables needs."""
        return [one for one in self.dependencies.components if not one.startswith(f"{self.name}:")]

    def dependencies_of(self, kind: str, name: str) -> list[str]:
        """The signatures that one component needs by its own entry."""
        entries = (one for one in self.include if (one.component_type, one.component_name) == (kind, name))
        return [signature for entry in entries for signature in entry.dependencies]


def read_manifest(path: Path) -> Manifest:
    try:
        text = read_text(path, LoadError)
    except OSError as error:
        raise LoadError(f"{path} cannot be read: {error.strerror}.") from None
    data = parse_json(text, path, LoadError).value
    if not isinstance(data, dict):
        raise LoadError(f"{path}, line 1: expected an object in braces.")
    try:
        return Manifest.model_validate(data)
    except ValidationError as error:
        problems = (
            f"{path}, line {_line_of(text, one['loc'])}: {'.'.join(map(str, one['loc']))}: "
            f"{one['msg'].removeprefix('Value error, ').splitlines()[0]}."
            for one in error.errors()
        )
        raise LoadError(" ".join(problems)) from None


def _line_of(text: str, keys: tuple[str | int, ...]) -> int:
    position = 0
    for key in keys:
        position = max(position, text.find(f'"{key}"', position))
    return text.count("\n", 0, position) + 1
