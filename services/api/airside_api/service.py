"""Starts the api."""

from nats.aio.msg import Msg

from airside_api import routes
from airside_api.app import create_app
from airside_api.feed import Feed
from airside_api.sockets import Sockets
from airside_chassis.discovery import modules_in
from airside_chassis.http import health_routes, serve_http
from airside_chassis.service import Service
from airside_protocol import subjects


async def setup(service: Service) -> None:
    app = create_app()
    app.router.routes[:0] = health_routes(service)
    app.state.service = service
    app.state.feed = await Feed.start(service)
    app.state.sockets = await Sockets.start(service)
    for module in modules_in(routes):
        if start := getattr(module, "start", None):
            await start(service, app)

    async def answer(message: Msg) -> None:
        await message.respond(b"")

    await service.nats.subscribe(subjects.FRONT_DOOR, queue="api", cb=answer)
    serve_http(service, app)
