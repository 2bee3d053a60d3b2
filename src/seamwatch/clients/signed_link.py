"""Downloading from a signed link. Its query is a credential, so no message and no log gets more of it than the host."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager

import requests
import urllib3

from seamwatch.clients.remote import TIMEOUT, DirectSession, origin
from seamwatch.formats.containers import Unwrapped
from seamwatch.primitives.errors import Unavailable

LARGEST = 128 * 2**20
"""The most bytes that a download may hold once it is inflated."""


class TooLarge(Exception):
    """The download holds more than `LARGEST`."""


def download(link: str) -> bytes:
    """The file, inflated. Any failure counts as passing, since asking again gives a new link."""
    try:
        with _unlogged(), DirectSession() as session:
            session.auth = lambda request: request  # or ~/.netrc might add a second credential, which S3 refuses
            gzip = {"Accept-Encoding": "gzip"}
            with session.get(link, headers=gzip, stream=True, allow_redirects=False, timeout=TIMEOUT) as response:
                if response.status_code == 200:
                    return _inflated(response)
                reason = f"it answered {response.status_code}"  # a bucket's own explanation repeats the signature
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        reason = type(error).__name__  # its text holds the link
    except EOFError:
        reason = "it is cut off or damaged"
    raise Unavailable(f"cannot download a large page from {origin(link)}: {reason}")


def _inflated(response: requests.Response) -> bytes:
    response.raw.auto_close = False
    unwrapped = Unwrapped(io.BufferedReader(response.raw))
    if len(body := unwrapped.buffered().read(LARGEST + 1)) > LARGEST:
        raise TooLarge
    if unwrapped.damage:
        raise EOFError
    return body


@contextmanager
def _unlogged() -> Iterator[None]:
    """urllib3 logs whole URLs, from several loggers."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)
