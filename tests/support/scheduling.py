"""Which tests `--quick` leaves out, and how the test processes share the work."""

import os
from pathlib import Path

import pytest

_TESTS = Path(__file__).parents[1]
# The costliest come first, since they are also started in this order.
_SLOW_PATHS = [
    "browser",
    "host/cluster",
    "host/health",
    "plugins/adapters",
    "plugins/code_runner",
    "plugins/discord",
    "plugins/slack",
    "plugins/feishu",
    "authoring",
    "operations",
    "faults",
    "registry/mcp",
    "registry/apis",
    "conversation/history/test_any_history.py",
    "conversation/privacy",
    "web/test_access.py",
    "knowledge",
    "promises",
    "web/pages",
    "registry/install/test_installing.py",
    "registry/install/test_on_demand.py",
    "host/server",
    "host/test_package.py",
    "web/completions",
    "web/site",
    "registry/test_reloading.py",
    "conversation/turns/test_restarts.py",
    "web/http/test_limits.py",
    "calls/offer/test_selection.py",
    "plugins/default_chatter/test_long_conversations.py",
    "conversation/memory",
    "conversation/money",
    "conversation/schedules",
    "conversation/voice",
    "conversation/hooks",
    "conversation/handover",
    "tracing/test_requests.py",
    "tracing/test_shared_layer.py",
    "plugins/satori/test_satori.py",
    "plugins/web",
    "calls/outside",
    "fuzz",
    "conversation/groups",
    "conversation/replay",
    "host",
    "compat",
    "plugins",
    "benchmarks",
    "conversation/history/test_record.py",
    "llm/test_client.py",
    "calls/results/test_pages.py",
    "conversation/inbound/test_bursts.py",
    "llm/test_decoding.py",
    "conversation/history/test_asking_again.py",
    "conversation/history/test_pictures.py",
    "retrieval/test_local_models.py",
]
_SLOW = [_TESTS / path for path in _SLOW_PATHS]
_MOST_PROCESSES = 6


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out the slow paths, and PostgreSQL.")


def pytest_configure(config):
    # xdist would hand out the files with the most tests first, and those are the quick ones.
    config.option.loadscopereorder = False


def pytest_xdist_auto_num_workers(config):
    """The slow tests spend a part of their time waiting, so they get one process more than cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores if config.getoption("quick") else cores + 1, _MOST_PROCESSES)


def pytest_ignore_collect(collection_path, config):
    return True if config.getoption("quick") and collection_path in _SLOW else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if _needs_postgres(item)])
        items[:] = [item for item in items if not _needs_postgres(item)]
    if hasattr(config, "workerinput"):
        _share_out(items)


def _share_out(items):
    """Tests that share a server stay in one process and in order, so its past is the same in every run."""
    # All files on PostgreSQL stay together too, since it then starts once.
    on_postgres = {item.path for item in items if _needs_postgres(item)}
    whole_folders = sorted(_folders_with_lasting_fixtures(items))

    def group_of(path):
        alone = "postgres" if path in on_postgres else path.relative_to(_TESTS).as_posix()
        folder = next((folder for folder in whole_folders if path.is_relative_to(folder)), None)
        return folder.relative_to(_TESTS).as_posix() if folder else alone

    groups = {path: group_of(path) for path in {item.path for item in items}}
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups[item.path]))
    # Long work goes first, so that the processes end together.
    items.sort(key=lambda item: (groups[item.path] != "postgres", _rank(item.path)))


def _folders_with_lasting_fixtures(items):
    """Those whose conftest.py has a fixture that outlives a file."""
    used = {fixtures[-1] for item in items for fixtures in item._fixtureinfo.name2fixturedefs.values()}
    owners = {_TESTS.parent / one.baseid for one in used if one.scope in ("package", "session")}
    return {owner for owner in owners if _TESTS in owner.parents and owner.is_dir()}


def _needs_postgres(item):
    """A test that asks for it only while it runs says so in its name, or is one of the cluster's."""
    named = "postgres" in item.fixturenames or "PostgreSQL" in item.name
    return named or item.path.is_relative_to(_TESTS / "host" / "cluster")


def _rank(path):
    return next((rank for rank, slow in enumerate(_SLOW) if path.is_relative_to(slow)), len(_SLOW))
