"""Makes an attached image into one that every provider accepts.

A refused image would stay in the conversation, and fail each later turn. The limits here are the strictest that
Anthropic, OpenAI and Google document, and a whole conversation's images travel in every request.
"""

from pathlib import Path

from PIL import Image as Pillow
from PIL import ImageOps

from airside_daemon.backends.interface import Image

_MOST_BYTES = 3_750_000  # 5 MB in base64
_LONGEST_SIDE = 2000  # what is allowed once a request has more than 20 images, as it may when the agent opens its own
_MOST_PIXELS = 8000 * 8000
_READ = ("PNG", "JPEG", "GIF", "WEBP")
_SENT = {"PNG": "image/png", "JPEG": "image/jpeg"}


def for_model(path: Path) -> Image | None:
    """Return the file itself if it is fit to send, or a smaller copy beside it. None if it is no sound image."""
    try:
        with Pillow.open(path, formats=_READ) as picture:
            if picture.width * picture.height > _MOST_PIXELS:
                return None
            picture.load()
            fits = max(picture.size) <= _LONGEST_SIDE and path.stat().st_size <= _MOST_BYTES
            if fits and picture.format in _SENT and not getattr(picture, "is_animated", False):
                return Image(path, _SENT[picture.format])
            return _shrink(picture, path.with_name(".shown"))
    except Exception:  # a decoder raises errors of every kind on a damaged file
        return None


def _shrink(picture: Pillow.Image, copy: Path) -> Image | None:
    """Keep a drawing or a screenshot lossless, unless it is then too large."""
    formats = ("JPEG",) if picture.format in ("JPEG", "MPO") else ("PNG", "JPEG")
    smaller = ImageOps.exif_transpose(picture).convert("RGBA")
    smaller.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    flat = Pillow.new("RGB", smaller.size, "white")
    flat.paste(smaller, mask=smaller)
    for name in formats:
        flat.save(copy, name)
        if copy.stat().st_size <= _MOST_BYTES:
            return Image(copy, _SENT[name])
    return None
