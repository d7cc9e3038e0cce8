"""Old names that still work: Neo-MoFox's plugins that bundled ones stand in for, and moved modules."""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

PLUGIN_ALIASES = {"onebot_adapter": "onebot", "napcat_adapter": "onebot"}
SIGNATURE_ALIASES = {f"{old}:adapter:{old}": f"{new}:adapter:{new}" for old, new in PLUGIN_ALIASES.items()}

STOOD_IN_FOR = {*PLUGIN_ALIASES, "default_chatter"}
"""A version that is asked of these is one of another program, and is not compared."""


def as_in_events(signature: str) -> str:
    """Handlers compare `adapter_signature` with Neo-MoFox's spelling, so events carry that one."""
    return next((old for old, new in SIGNATURE_ALIASES.items() if new == signature), signature)


_PRESENT_PATHS = {
    f"components.sdk.{released}": f"components.sdk.{present}"
    for released, present in {
        "calling": "usables",
        "config_defaults": "config.defaults",
        "config_file": "config.file",
        "config_form": "config.form",
        "config_input": "config.form",
        "config_masking": "config.masking",
        "config_saving": "config.saving",
        "config_sections": "config.sections",
        "host_parts": "host",
        "lenient": "schema.lenient",
        "parameters": "schema.parameters",
        "schemas": "schema.portable",
        "signatures": "schema.signatures",
        "slips": "schema.coerce",
    }.items()
}


class MovedModules(MetaPathFinder, Loader):
    """Keeps the first release's import paths working."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname in _PRESENT_PATHS else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(_PRESENT_PATHS[module.__name__])
