"""Folders that are slow to make, and so are made once for all the processes of a test run."""

import os
import tempfile
from pathlib import Path

from filelock import FileLock

_VARIABLE = "FOLDER_OF_THE_TEST_RUN"


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="mofox-run-")
        config.add_cleanup(folder.cleanup)
        os.environ[_VARIABLE] = folder.name


def made_once(name, fill):
    """A folder that `fill` has filled. Copy it before changing anything."""
    folder = Path(os.environ[_VARIABLE], name)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            fill(draft)
            draft.rename(folder)
    return folder
