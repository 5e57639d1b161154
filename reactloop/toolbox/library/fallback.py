"""What is said when the offline library answers in place of the web or Wikipedia."""

from reactloop.base.notes import report_outage
from reactloop.toolbox.network import NoResults, Unreachable

OUTAGE_NOTE = "outage"  # an evaluation counts a run with this note as failed, and not as wrong
FALLBACK_PREFIX = "(offline library;"


def origin(failures: list[str]) -> str:
    """Return the line that says that an observation is from the library, and why.

    Each failure is a service's name and its problem, such as "ddgs: timed out". If no service
    answered at all, that is reported as an outage.
    """
    if not failures:
        return "(offline library)"

    reasons = "; ".join(failures)
    if not any(isinstance(failure, NoResults) for failure in failures):
        report_outage(f"no service answered ({reasons})")
    if len(failures) > 1 and all(isinstance(failure, Unreachable) for failure in failures):
        reasons = "no network"  # a list of engines distracts a small model
    return f"{FALLBACK_PREFIX} {reasons})"
