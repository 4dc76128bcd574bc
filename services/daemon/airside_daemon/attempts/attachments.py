"""Brings attachments into a session's sandbox, and puts them in the messages that its agent is given."""

import asyncio
import contextlib
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import aiohttp
from pydantic import Field

from airside_daemon.backends.files import write_file
from airside_daemon.backends.interface import Image
from airside_daemon.server import Server
from airside_protocol.briefs import ATTACHMENT_LINK, Attachment, Brief
from airside_protocol.limits import MIB
from airside_protocol.wire import Message

_MOST_BYTES = 1024 * MIB
_MOST_IMAGES = 20
_MOST_IMAGE_BYTES = 12_000_000  # 16 MB in base64, of the 20 MB that the strictest provider takes in a request
_DOWNLOADS_AT_ONCE = 4
_RETRY_SECONDS = (0, 0.5, 2)
_NAME_CHARACTERS = 60
_IMAGE_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP", re.S)


class Letter(NamedTuple):
    """A message for the agent."""

    text: str
    images: list[Image]
    introduces: dict[str, int]
    """The attachments that it is the first to name, each with the bytes of its image or 0."""


class _Told(Message):
    """What the CLI's conversation holds already. It lasts between tasks, as the conversation does."""

    attachments: dict[str, int] = Field(default_factory=dict)
    text_only_model: str | None = None
    """The model that failed with images, and then worked without them."""


class Attachments:
    def __init__(self, server: Server, token: str, private: Path, brief: Brief) -> None:
        """`private` is the session's folder that the agent can read and cannot write."""
        self._server = server
        self._token = token
        self._folder = private / "attachments"
        self._told_file = private / "attachments.json"
        self._known = {attachment.id: attachment for attachment in brief.attachments}
        self._missing: dict[str, str] = {}
        """Why each file that could not be fetched was not."""
        self._fetching = asyncio.Lock()
        self._under_way: list[Letter] = []
        try:
            self._told = _Told.model_validate_json(self._told_file.read_bytes())
        except (OSError, ValueError):
            self._told = _Told()
        self._model = f"{brief.agent.runtime} {brief.agent.model}"
        self.shows_images = self._told.text_only_model != self._model
        for stale in set(self._folder.glob("*")) - {self._path(each).parent for each in brief.attachments}:
            shutil.rmtree(stale, ignore_errors=True)

    def learn(self, attachments: Iterable[Attachment]) -> None:
        self._known |= {attachment.id: attachment for attachment in attachments}

    async def fetch(self) -> None:
        await self.place(list(self._known.values()))

    async def place(self, attachments: Sequence[Attachment]) -> dict[str, str]:
        """Download those that are not here yet, newest first, and return the paths by id. It never fails."""
        async with self._fetching:
            room, wanted = _MOST_BYTES, []
            for attachment in reversed(attachments):
                if not self._path(attachment).exists():
                    if attachment.size > room:
                        self._missing[attachment.id] = "the attachments are too large to copy them all"
                        continue
                    wanted.append(attachment)
                room -= attachment.size
            if wanted:
                async with self._server.session(self._token) as session:
                    turns = asyncio.Semaphore(_DOWNLOADS_AT_ONCE)
                    await asyncio.gather(*(self._download(session, turns, each) for each in wanted))
        return {each.id: str(self._path(each)) for each in attachments if each.id not in self._missing}

    def with_local_links(self, text: str) -> str:
        def local(link: re.Match[str]) -> str:
            attachment = self._known.get(link["id"])
            return str(self._path(attachment)) if attachment and attachment.id not in self._missing else link[0]

        return ATTACHMENT_LINK.sub(local, text) if self._known else text

    async def enclose(self, text: str, *, with_images: bool) -> Letter:
        """Point the text's links at the local files, and add the attachments that the conversation has not met."""
        await self.fetch()
        told = self._told.attachments | {id: size for each in self._under_way for id, size in each.introduces.items()}
        new = [attachment for attachment in self._known.values() if attachment.id not in told]
        if not new:
            return Letter(self.with_local_links(text), [], {})
        images: dict[str, Image] = {}
        if with_images and self.shows_images:
            linked = {link["id"] for link in ATTACHMENT_LINK.finditer(text)}
            ranked = sorted(new, key=lambda attachment: attachment.id in linked)[::-1]  # then the newest first
            images = await asyncio.to_thread(self._choose_images, ranked, [size for size in told.values() if size])
        shown = [attachment.id for attachment in new if attachment.id in images]
        lines = [self._line(each, shown.index(each.id) + 1 if each.id in shown else None) for each in new]
        letter = Letter(
            "\n\n".join([self.with_local_links(text), "## Attachments", "\n".join(lines)]).lstrip(),
            [images[id] for id in shown],
            {each.id: images[each.id].path.stat().st_size if each.id in images else 0 for each in new},
        )
        self._under_way.append(letter)
        return letter

    def arrived(self, letter: Letter) -> None:
        """Note that the CLI has taken a letter into its conversation."""
        if letter in self._under_way:
            self._under_way.remove(letter)
            self._told.attachments |= letter.introduces
            self._remember()

    def recall(self) -> None:
        """Give up the letters that have not arrived, so that the next one names their attachments again."""
        self._under_way.clear()

    def start_afresh(self) -> None:
        """Forget what an earlier conversation was told."""
        if self._told.attachments:
            self._told.attachments = {}
            self._remember()

    def turn_succeeded(self) -> None:
        """If it took leaving the images out, leave them out of this model's later tasks too."""
        if not self.shows_images:
            self._told.text_only_model = self._model
            self._remember()

    def _remember(self) -> None:
        with contextlib.suppress(OSError):
            write_file(self._told_file, self._told.model_dump_json().encode())

    def _path(self, attachment: Attachment) -> Path:
        """Return a path that a shell and a Markdown link both take as it is, with the name's extension."""
        name = re.sub(r"[^\w.-]+", "-", attachment.name)[-_NAME_CHARACTERS:].lstrip(".-") or "file"
        return self._folder / attachment.id[:8] / name

    def _line(self, attachment: Attachment, image_number: int | None) -> str:
        about = f"- {attachment.name} ({attachment.size:,} bytes, from {attachment.uploader})"
        if reason := self._missing.get(attachment.id):
            return f"{about} is not here: {reason}. $AIRSIDE_TOKEN may fetch it from $AIRSIDE_URL{attachment.url}"
        return f"{about}: {self._path(attachment)}" + (f" (image {image_number} here)" if image_number else "")

    def _choose_images(self, ranked: list[Attachment], earlier: list[int]) -> dict[str, Image]:
        """Return the first of these that are images and that the conversation still has room for."""
        chosen, sizes = {}, list(earlier)
        for attachment in ranked:
            path = self._path(attachment)
            if len(sizes) < _MOST_IMAGES and attachment.id not in self._missing and _starts_as_an_image(path):
                from airside_daemon.attempts import pictures  # Pillow is large, and most tasks have no image

                image = pictures.for_model(path)
                if image and sum(sizes) + (size := image.path.stat().st_size) <= _MOST_IMAGE_BYTES:
                    chosen[attachment.id] = image
                    sizes.append(size)
        return chosen

    async def _download(self, session: aiohttp.ClientSession, turns: asyncio.Semaphore, attachment: Attachment) -> None:
        for pause in _RETRY_SECONDS:
            await asyncio.sleep(pause)
            try:
                async with turns, session.get(self._server.url + attachment.url, raise_for_status=True) as response:
                    await _save(response, self._path(attachment))
            except aiohttp.ClientResponseError as error:
                self._missing[attachment.id] = f"the server answered {error.status}"
                if error.status < 500:
                    return
            except (aiohttp.ClientError, OSError) as error:
                self._missing[attachment.id] = f"it could not be copied ({error or type(error).__name__})"
            else:
                self._missing.pop(attachment.id, None)
                return


def _starts_as_an_image(path: Path) -> bool:
    with path.open("rb") as file:
        return _IMAGE_SIGNATURE.match(file.read(12)) is not None


async def _save(response: aiohttp.ClientResponse, path: Path) -> None:
    """Write the file under another name until it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    try:
        with draft.open("wb") as file:
            async for chunk in response.content.iter_chunked(MIB):
                file.write(chunk)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
