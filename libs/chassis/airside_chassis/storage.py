"""Settings for where attachments are kept, which the api and backups share."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.store import LocalStore, S3Store
from pydantic import SecretStr

from airside_chassis.home import home
from airside_chassis.settings import Environment
from airside_store.attachments.files import Files


class FileSettings(Environment):
    s3_bucket: str | None = None
    s3_endpoint: str | None = None
    s3_region: str | None = None
    s3_access_key_id: str | None = None
    s3_secret_access_key: SecretStr | None = None

    def open(self, root: Path | None = None) -> Files:
        """The bucket, or else `files` in `root`, which is the home by default."""
        if not self.s3_bucket:
            return LocalStore((root or home()) / "files", mkdir=True)
        config: Any = {
            name.removeprefix("s3_"): value.get_secret_value() if isinstance(value, SecretStr) else value
            for name, value in self
            if value and name.startswith("s3_")
        }
        return S3Store(
            config=config,
            # The time limit covers a whole download, at the pace of the member's connection.
            client_options={
                "allow_http": (self.s3_endpoint or "").startswith("http://"),
                "timeout": timedelta(hours=1),
            },
            retry_config={"max_retries": 3},
        )
