"""A question with pictures, in OpenAI's shape."""

import base64
import mimetypes
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base.errors import InputError

Image = str | PathLike[str]  # a file, an address or a data: URL
KINDS = ("image/png", "image/jpeg", "image/gif", "image/webp")
MAX_IMAGE_BYTES = 20_000_000
mimetypes.add_type("image/webp", ".webp")  # older versions of Python do not know it


def content(question: str, images: Iterable[Image], supported: bool) -> str | list[dict[str, Any]]:
    """Return the content of the question's message: its text, or a list of text and images."""
    listed = [images] if isinstance(images, str | PathLike) else list(images or ())
    if not listed:
        return question
    if not supported:
        raise InputError(
            "This agent takes no images. If its model does, pass is_multimodal_supported=True."
        )
    parts = [{"type": "image_url", "image_url": {"url": address(image)}} for image in listed]
    return [{"type": "text", "text": question}, *parts]


def address(image: Image) -> str:
    """Return an image's URL. For a file, that is a data: URL which holds its bytes."""
    if str(image).startswith(("http://", "https://", "data:image/")):
        return str(image)
    path = Path(image)
    kind, _ = mimetypes.guess_type(path)
    if kind not in KINDS or not path.is_file() or path.stat().st_size > MAX_IMAGE_BYTES:
        raise InputError(
            f"{str(image)[:100]} is no image. Name a PNG, JPEG, GIF or WebP file of up to 20 MB."
        )
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
