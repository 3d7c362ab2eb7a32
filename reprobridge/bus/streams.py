"""The streams and buckets of a deployment."""

from nats.js import JetStreamContext, api
from nats.js.errors import NotFoundError

from reprobridge.domain.subjects import EVENTS_STREAM, VERDICTS_STREAM

# A request that gets no answer in this time is taken to be lost.
REQUEST_SECONDS = 10
BLOBS_BUCKET = "blobs"
# What holds claimed values, and so is closed to the blind agents.
PAPERS_BUCKET = "papers"
# What participants hand in. They can write here alone, so they cannot replace a recorded blob.
UPLOADS_BUCKET = "uploads"


async def create_streams(jetstream: JetStreamContext, replicas: int = 1) -> None:
    """Creates those that do not exist. Any number of processes may do so at once."""
    for name, subjects in ((EVENTS_STREAM, "events.>"), (VERDICTS_STREAM, "verdicts.>")):
        try:
            await jetstream.stream_info(name)
        except NotFoundError:
            await jetstream.add_stream(
                api.StreamConfig(
                    name=name,
                    subjects=[subjects],
                    storage=api.StorageType.FILE,
                    num_replicas=replicas,
                    deny_delete=True,
                    deny_purge=True,
                    allow_direct=True,
                )
            )
    for bucket in (BLOBS_BUCKET, PAPERS_BUCKET, UPLOADS_BUCKET):
        try:
            await jetstream.object_store(bucket)
        except NotFoundError:
            await jetstream.create_object_store(
                bucket, api.ObjectStoreConfig(bucket=bucket, replicas=replicas)
            )
