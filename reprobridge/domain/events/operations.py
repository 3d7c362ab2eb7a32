"""Work fails, and is tried again."""

from reprobridge.domain.events.envelope import Event


class WorkFailed(Event, frozen=True, kw_only=True, tag="work.failed"):
    """A dead letter: an agent gave up on the event that is this one's cause."""

    INBOX = "judge"
    # The inbox, the stream sequence and the subject of that event.
    queue: str
    sequence: int
    subject: str = ""
    error: str
    attempts: int


class WorkRetried(Event, frozen=True, kw_only=True, tag="work.retried"):
    """An operator sent a dead letter, this event's cause, back to its agent."""

    queue: str
    sequence: int
    subject: str = ""
    # The id of the event to work on.
    request: str

    @property
    def inbox(self) -> str:
        return self.queue


class MessageRejected(Event, frozen=True, kw_only=True, tag="message.rejected"):
    """A message in an agent's inbox was no valid event, or did not match its subject."""

    sequence: int
    reason: str


OperationEvent = WorkFailed | WorkRetried | MessageRejected
