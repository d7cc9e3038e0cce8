"""What a monitoring system asks: the console's metrics."""

from django.http import HttpResponse
from ninja import Router
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from components.models import Call, Process, database
from components.tracing import health
from components.web.api.access import Bearer
from components.web.http.request import Request

_SECONDS_FOR_A_WORKER = 3

router = Router(tags=["metrics"])


@router.get("metrics", auth=Bearer("read"))
async def metrics(request: Request) -> HttpResponse:
    """In Prometheus's text format."""
    console = request.console
    workers = await console.hub.peers.others(Process.Role.WORKER)
    counted = await console.hub.peers.ask_each(workers, _SECONDS_FOR_A_WORKER, "metrics")
    of_workers = {f"{worker.host}:{worker.pid}": text for worker, text in counted.items()}
    waiting = await database.read(Call.needing_a_person().count)
    text = console.metrics.render(waiting, await database.read(health.problems), of_workers)
    return HttpResponse(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)
