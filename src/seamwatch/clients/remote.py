"""Calling an HTTP server, with retries. A passing failure raises `Unavailable`, a lasting one `UnusableInput`."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from seamwatch.formats import json_text
from seamwatch.primitives.errors import Unavailable, UnusableInput, first_cause

RETRY = Retry(
    total=8,
    connect=3,
    read=3,
    other=0,
    backoff_factor=0.5,
    backoff_max=30,
    status_forcelist=(429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)
"""It waits as long as `Retry-After` asks. A repeat is harmless: these calls read, or send spans with ids."""
TIMEOUT = (10, 120)
_ORIGIN = re.compile(r"(https?://)(?:[^/?#]*@)?([\w.:\[\]-]+)")


class Refused(UnusableInput):
    """An answer that is neither a success nor worth repeating."""

    def __init__(self, message: str, response: requests.Response) -> None:
        super().__init__(message)
        self.status = response.status_code
        self.location = response.headers.get("Location", "")


class DirectSession(requests.Session):
    """It ignores redirects. Even when told not to follow one, `requests` reads its body and parses its link."""

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None


class Remote:
    """An HTTP session with one server."""

    def __init__(self, url: str, explain: Callable[[requests.Response], str] = lambda response: response.text) -> None:
        self.url = url.strip().rstrip("/")
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise UnusableInput(f"expected a URL that starts with http:// or https://, not {url!r}")
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # without a password
        self.session = DirectSession()
        self.session.mount(f"{parts.scheme}://", HTTPAdapter(max_retries=RETRY))
        self._explain = explain

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        try:
            # A redirect would turn a POST into a GET, and its success would mean nothing.
            options |= {"allow_redirects": False, "timeout": TIMEOUT}
            # `verify` is passed again here, because REQUESTS_CA_BUNDLE overrides the session's setting.
            response = self.session.request(method, self.url + path, verify=self.session.verify, **options)
        except requests.exceptions.InvalidHeader:
            raise UnusableInput(f"a key or header for {self.name} holds a line break or leading space") from None
        except requests.exceptions.SSLError as error:
            raise Unavailable(f"no TLS connection to {self.name}: {_root_cause(error)!r:.200}") from error
        except requests.RequestException as error:
            raise Unavailable(f"cannot reach {self.name}: {_root_cause(error)!r:.200}") from error
        if response.status_code >= 300:
            # A redirect's query may be a credential, and its body repeats it.
            place = re.split("[?#]", response.headers.get("Location", ""))[0]
            said = place if response.status_code < 400 else self._explain(response)
            message = f"{self.name}{path} answered {response.status_code}: {said!r:.300}"
            raise Unavailable(message) if response.status_code in RETRY.status_forcelist else Refused(message, response)
        return response

    def page(self, method: str, path: str, rows: str, **options: Any) -> dict[str, Any]:
        """Call the server, and return its JSON object, which must have a list of objects under the key `rows`."""
        body = self.call(method, path, **options).content
        if (page := as_page(body, rows)) is None:
            raise UnusableInput(f"{self.name}{path} did not answer with a JSON list of `{rows}`, but {body!r:.100}")
        return page


def as_page(body: bytes, rows: str) -> dict[str, Any] | None:
    try:
        page: dict[str, Any] = json_text.parse(body)
        return page if all(isinstance(row, dict) for row in page[rows]) else None
    except (ValueError, TypeError, KeyError):
        return None


def origin(link: str) -> str:
    """The scheme, host and port, which are safe to print."""
    return found[1] + found[2] if (found := _ORIGIN.match(link)) else "a link that is no HTTP address"


def _root_cause(error: BaseException) -> str:
    cause = first_cause(error)
    return getattr(cause, "strerror", None) or str(cause)
