"""The folder that holds a log. A copy of it is a whole backup."""

from pathlib import Path

from reprobridge.files.blob_folder import BlobFolder
from reprobridge.store.checkpoints import Checkpoint, parse_checkpoint


class LogFolder:
    def __init__(self, home: Path) -> None:
        self.root = home / "log"
        self.database = self.root / "log.duckdb"
        self.blobs = BlobFolder(self.root / "blobs")
        self.key = self.root / "signing.key"
        # Written after each commit, so it never runs ahead. It shows up a database that was cut or lost.
        self.checkpoint = self.root / "checkpoint.json"

    def witness(self) -> Checkpoint | None:
        """The checkpoint that lies beside the database. Read it before a snapshot that it is to bound."""
        try:
            return parse_checkpoint(self.checkpoint.read_bytes(), self.checkpoint)
        except FileNotFoundError:
            return None
