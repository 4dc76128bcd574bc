"""Bring the database's schema up to date."""

from airside_cli import output
from airside_cli.options import Json


def command(*, json: Json = False) -> None:
    """Bring the schema of the database at AIRSIDE_DATABASE_URL up to date."""
    import asyncio

    from airside_chassis import settings
    from airside_store.migrate import migrate

    applied = asyncio.run(migrate(settings.read(settings.StoreSettings).database_url.get_secret_value()))
    output.result(applied, json, f"Applied {len(applied)} migrations." if applied else "The schema is up to date.")
