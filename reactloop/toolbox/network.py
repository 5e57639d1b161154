"""What the tools that use the network share: the User-Agent, timeouts, retries and error texts."""

from collections.abc import Callable
from typing import TypeVar

from reactloop.base import retry, settings
from reactloop.base.errors import ToolError

T = TypeVar("T")
TIMEOUT = (3, 10)  # seconds to connect, and seconds to wait for data
STATUS_MEANINGS = {401: "the key was refused", 403: "blocked", 429: "rate-limited"}


class Reason(str):
    """The text of a ToolError, whose class says what kind of failure it was.

    tools.py collects failures as text, and `library.origin` decides by their kinds.
    """

    def __str__(self) -> str:
        return self  # so that str(error) keeps the class


class NoResults(Reason):
    """The service answered, and has nothing. Every other failure is an outage."""


class Unreachable(Reason):
    """There was no connection to the service."""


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
        raise ToolError(describe_failure(service, error)) from None


def describe_failure(service: str, error: Exception) -> str:
    """Return a few words on why a request failed. They hold no address and no key."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return f"{service}: its certificate is not trusted, so set SSL_CERT_FILE"
    status = retry.status_of(error)
    if not status:
        return Unreachable(f"{service}: unreachable")
    reason = f"{service}: {STATUS_MEANINGS.get(status, 'failed')}, HTTP {status}"
    if service == "Wikipedia" and status == 429 and not settings.get("REACT_CONTACT"):
        return f"{reason}, so set REACT_CONTACT to your e-mail address"
    return reason
