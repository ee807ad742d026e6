"""The application that `gistline serve` listens with."""

from aiohttp import web

from gistline.monitoring.reports import Reporter
from gistline.sources.audiosocket.calls import Calls
from gistline.sources.reception import Reception
from gistline.web import console, monitoring
from gistline.web.api import Api
from gistline.web.budget import UploadBudget

_MOST_BODY_BYTES = 64_000  # Of any request but an upload, which is read as a stream.


def build_app(reception: Reception, calls: Calls, reporter: Reporter) -> web.Application:
    app, service, budget = web.Application(client_max_size=_MOST_BODY_BYTES), reception.service, UploadBudget()
    monitor = monitoring.open_monitor(app, service, reporter)
    app.add_routes(Api(reception, calls, budget, monitor).routes())
    monitoring.mount(app, service, monitor)
    console.mount(app, service, budget, monitor)
    return app
