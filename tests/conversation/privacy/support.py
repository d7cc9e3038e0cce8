"""Planting a word through real use, and looking for it everywhere afterwards."""

import io
import json
import re

from PIL import Image

from tests.support.databases import readable_bytes
from tests.support.provider import call, say

SECRET = "zanzibar"
"""In what the person writes, and in every retelling of it."""


def last_words(body):
    """The last line that a person wrote, if the request ends with it."""
    last = body["messages"][-1]
    parts = [{"text": last["content"]}] if isinstance(last["content"], str) else last["content"]
    lines = re.findall(r"^【.*", "\n".join(part.get("text", "") for part in parts), re.M)
    return lines[-1] if lines and last["role"] == "user" else ""


def retelling(body):
    """A model that retells what it reads in its own words, wherever a model can."""
    asked, read = last_words(body), json.dumps(body["messages"])
    gist = SECRET if SECRET in read else "nothing"
    if "You keep the memory" in read:
        return say(f"Someone spoke of {gist}.")
    if note := re.search(r"Note: ([\w ]+)", asked):
        return call("action-save_note", text=note[1])
    if note := re.search(r"Drop: ([\w ]+)", asked):
        return call("action-erase_notes", containing=note[1])
    if "List the notes" in asked:
        return call("tool-search_notes")
    if "Repeat her" in asked:
        return say(f"She wrote: {re.findall(r'My locker is at [a-z]+ station', read)[-1]}")
    return say(f"So it is {SECRET}." if SECRET in asked else "Fine.", reasoning=f"I recall {gist}.")


def large_picture():
    """It is too wide for a model, so a scaled copy is stored beside it."""
    Image.new("RGB", (2000, 20), "teal").save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue() + SECRET.encode()


def tables_with(server, text):
    return {name for name, rows in server.database.contents().items() if text in str(rows).lower()}


def files_with(server, text):
    """In their bytes or their names. The database's file and its log are among them."""
    files = [path for path in server.home.rglob("*") if path.is_file()]
    found = [path for path in files if text in path.name or text.encode() in readable_bytes(path).lower()]
    return {path.relative_to(server.home).as_posix() for path in found}


def copy_everywhere(admin, stream_id, turn_id):
    """A fork, a replay, a fork of that replay, and a check."""
    assert "HX-Redirect" in admin.post(f"/conversations/{stream_id}/fork/").headers
    replayed = admin.post(f"/traces/{turn_id}/replay/").headers["HX-Redirect"].rpartition("=")[2]
    assert "HX-Redirect" in admin.post(f"/traces/{replayed}/fork/").headers
    expectation = {"notes:tool:search_notes": "must_not"}
    assert "HX-Redirect" in admin.post(f"/traces/{turn_id}/check/", name=turn_id, **expectation).headers
