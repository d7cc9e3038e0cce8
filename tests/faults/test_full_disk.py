import base64
import threading

from tests.faults.blows import full_disk
from tests.faults.records import unfinished
from tests.support.probe import release, runs
from tests.support.provider import call, held, say
from tests.support.server import eventually
from tests.web.support import Login

_PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(40)
# The disk fills once the server has the body, and before Django makes its own copy of it, or of its files.
_FILLS_LATER = """
    import asyncio, resource
    from django.core.signals import request_started
    from components.web.http.handlers import PageHandler, TokenHandler

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    form = b'--b\\r\\nContent-Disposition: form-data; name="file"; filename="a"\\r\\n\\r\\n%s\\r\\n--b--'
    form %= bytes(3_000_000)
    headers = {"host": "localhost", "cookie": f"mofox_csrf={'a' * 32}", "content-length": str(len(form))}
    headers["content-type"] = "multipart/form-data; boundary=b"
    scope = {"type": "http", "method": "POST", "path": "/playground/send/", "console": None}
    scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]

    def fill(**signal):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, usual[1]))

    async def post(handler):
        incoming, outgoing = asyncio.Queue(), asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": form})
        await handler(scope, incoming.get, outgoing.put)
        print(outgoing.get_nowait()["status"])

    request_started.connect(fill)
    for handler in (PageHandler(), PageHandler(), TokenHandler()):
        asyncio.run(post(handler))
"""


def test_a_full_disk_acknowledges_nothing_and_turns_go_on_once_there_is_room(own_server):
    server = own_server(DATABASE_URL=None)
    provider, gate = server.provider, threading.Event()
    approved, undecided, acting, answering, about_to_act, refused = (server.chat() for _ in range(6))
    for chat in (approved, undecided):
        provider.script(call("action-mute", user="slowly", minutes=5), say("It waits."))
        chat.say("Mute.")
    server.api.post(f"calls/{approved.calls()[0]['id']}/approve").raise_for_status()
    acting.set_policy("probe:action:mute", "on")
    provider.script(call("action-mute", user="slowly", minutes=5))
    acting.post("Mute.")
    eventually(lambda: runs(acting) and runs(approved))
    for chat, reply in {
        answering: say("Late."),
        about_to_act: call("action-mute", user="x", minutes=1),
    }.items():
        provider.reset()
        provider.script(held(reply, gate))
        chat.post("Go on.")
        provider.wait_for_requests(1)

    with full_disk(server):
        gate.set()
        release(acting)
        release(approved)
        answers = [
            server.api.post("messages", json=refused.body("Lost?", message_id="1")),
            server.api.post(f"calls/{undecided.calls()[0]['id']}/approve"),
        ]
        assert [answer.status_code for answer in answers] == [503, 503]
        assert "full" in answers[0].text
        eventually(lambda: server.output.count("waits for the database") >= 4)

    eventually(lambda: not unfinished(server))
    for chat in (approved, acting, about_to_act):
        assert (chat.statuses(), len(runs(chat)), chat.texts()[-1]) == (["succeeded"], 1, "ok")
    assert (answering.texts(), len(approved.texts("system"))) == (["Late."], 1)
    assert (undecided.statuses(), runs(undecided)) == (["pending"], [])
    assert refused.say("Again.", message_id="1")["replies"] == ["ok"]
    assert refused.texts("user") == ["Again."]


def test_a_file_that_finds_no_room_gets_a_503_and_can_be_sent_again(own_server):
    server = own_server()
    api, admin = server.api, Login(server)
    api.put("knowledge/shelf", json={"platforms": ["*"]}).raise_for_status()
    [(base_id,)] = server.query("SELECT id FROM components_knowledgebase")
    picture = {"url": f"data:image/png;base64,{base64.b64encode(_PICTURE).decode()}"}
    seeing = {"role": "user", "content": [{"type": "image_url", "image_url": picture}]}
    where = {"chat": "full", "platform": "web", "chat_type": "private"}
    uploads = [
        lambda: api.put("knowledge/shelf/documents/small.txt", content="Tea."),
        lambda: api.put("knowledge/shelf/documents/large.txt", content="Tea." + " " * 200_000),
        lambda: admin.post(f"/knowledge/{base_id}/documents/add/", files={"file": ("page.txt", b"Tea.")}),
        lambda: admin.post("/playground/send/", files={"files": ("a.png", _PICTURE)}, **where),
        lambda: api.post(f"{server.url}/v1/chat/completions", json={"model": "mofox", "messages": [seeing]}),
    ]

    with full_disk(server):
        answers = [upload() for upload in uploads]
    assert [(answer.status_code, "full" in answer.text) for answer in answers] == [(503, True)] * 5
    assert server.items("knowledge/shelf/documents") == []
    assert server.query("SELECT id FROM components_attachment") == []
    assert "Traceback" not in server.output
    assert [upload().is_success for upload in uploads] == [True] * 5

    assert server.shell(_FILLS_LATER).split() == ["503"] * 3


def test_a_claim_that_was_rolled_back_leaves_no_mark_on_its_call(own_server):
    server = own_server(DATABASE_URL=None)
    server.query("CREATE TRIGGER broken AFTER INSERT ON components_call BEGIN DELETE FROM nowhere; END")
    server.provider.script(call("action-mute", user="x", minutes=1))
    (chat := server.chat()).post("Mute.")
    eventually(lambda: "waits for the database" in server.output)
    chat.set_policy("probe:action:mute", "on")
    server.query("DROP TRIGGER broken")
    eventually(chat.texts)
    assert server.query("SELECT status, expires_at FROM components_call") == [("succeeded", None)]
