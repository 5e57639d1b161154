"""What the tools that use the network share: the User-Agent, timeouts, retries and error texts."""

from collections.abc import Callable
from typing import TypeVar

from reactloop.base import retry, settings
from reactloop.base.errors import ToolError

T = TypeVar("T")
TIMEOUT = (3, 10)  # seconds to connect, and seconds to wait for data
STATUS_MEANINGS = {401: "the key was refused", 403: "blocked", 429: "rate-limited"}


def user_agent() -> str:
    """Return the User-Agent header, with REACT_CONTACT if that is set.

    Wikimedia allows 200 requests a minute to a client that gives a contact, and 10 to others.
    """
    contact = settings.get("REACT_CONTACT").encode("ascii", "ignore").decode()
    contact = " ".join(contact.split()) or "a ReAct agent for teaching"
    return f"reactloop/{settings.VERSION} ({contact}) python-requests"


def request(service: str, send: Callable[[], T]) -> T:
    """Call `send`, and once more after a transient error. A failure becomes a short ToolError."""
    import requests

    try:
        return retry.retrying(send, service, attempts=2, patience=4)
    except requests.JSONDecodeError:
        raise ToolError(f"{service} sent a page that is not JSON") from None
    except requests.RequestException as error:
        raise ToolError(f"{service}: {describe_failure(error)}") from None


def describe_failure(error: Exception) -> str:
    """Return a few words on why a request failed. They hold no address and no key."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted, so set SSL_CERT_FILE"
    status = retry.status_of(error)
    if not status:
        return "unreachable"
    return f"{STATUS_MEANINGS.get(status, 'failed')}, HTTP {status}"
