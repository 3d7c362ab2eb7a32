"""A reproduction is audited."""

from reprobridge.domain.audits import Audit, Probe
from reprobridge.domain.events.envelope import Event


class ProbeRun(Event, frozen=True, kw_only=True, tag="probe.run"):
    """The auditor experimented on a reproduction."""

    reproduction: str
    probe: Probe


class AuditFinished(Event, frozen=True, kw_only=True, tag="audit.finished"):
    """The auditor said how far a reproduction can be trusted."""

    INBOX = "judge"
    reproduction: str
    audit: Audit


AuditEvent = ProbeRun | AuditFinished
