"""Each module here has an `async def start(service)`, which the scheduler calls."""
