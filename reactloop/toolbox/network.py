"""What the tools that use the network share: their name, their patience and their errors."""

from collections.abc import Callable
from typing import TypeVar

from reactloop.base import retry, settings
from reactloop.base.errors import ToolError

T = TypeVar("T")
TIMEOUT = (3, 10)  # seconds to connect, and to wait for data


def user_agent() -> str:
    """Wikimedia allows 200 requests a minute to a client that gives a contact, and 10 to others."""
    contact = settings.get("REACT_CONTACT").encode("ascii", "ignore").decode()
    contact = " ".join(contact.split()) or "a ReAct agent for teaching"
    return f"reactloop/{settings.VERSION} ({contact}) python-requests"


def request(service: str, call: Callable[[], T]) -> T:
    import requests

    try:
        return retry.retrying(call, service, attempts=2, patience=4)
    except requests.JSONDecodeError:
        raise ToolError(f"{service} sent a page that is not JSON") from None
    except requests.RequestException as error:
        status = retry.status_of(error)
        meaning = {401: "the key was refused", 403: "blocked", 429: "rate-limited"}.get(
            status or 0, "failed"
        )
        problem = f"{meaning}, HTTP {status}" if status else "unreachable"
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            problem = "its certificate is not trusted, so set SSL_CERT_FILE"
        raise ToolError(f"{service}: {problem}") from None
