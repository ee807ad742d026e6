"""The application that `gistline serve` listens with."""

from aiohttp import web

from gistline.sources.audiosocket.calls import Calls
from gistline.sources.reception import Reception
from gistline.web import console, monitoring
from gistline.web.api import Api


def build_app(reception: Reception, calls: Calls) -> web.Application:
    app, service = web.Application(), reception.service
    app.add_routes(Api(reception, calls).routes())
    monitoring.mount(app, service)
    console.mount(app, service)
    return app
