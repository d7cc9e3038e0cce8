import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

pytest_plugins = [
    "tests.support.fixtures",
    "tests.support.community.fixtures",
    "tests.support.imported_home",
    "tests.support.once",
    "tests.support.scheduling",
]

# Seeded, and with nothing that a slow machine could fail.
settings.register_profile(
    "steady", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")
# Hypothesis also draws on the constants of whatever modules are imported, so despite the seed its examples
# would depend on which tests ran before. It has no setting for that.
providers._get_local_constants = lambda: providers._local_constants


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Use PostgreSQL where tests would use SQLite.")


def pytest_configure(config):
    # With the usual threshold, the collector walks the imported libraries over and over.
    gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    """CI has everything that the tests need, so a skip there hides a fault."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report
