"""The judge's settings."""

from typing import Annotated

from msgspec import Meta, Struct


class JudgeSettings(Struct, frozen=True, kw_only=True):
    # The share of verdicts drawn for a fresh run. Unset, it is 0.05 under `serve` and 0 in a single command.
    spot_check_share: Annotated[float, Meta(ge=0, le=1)] | None = None
    spot_check_seed: int = 0
