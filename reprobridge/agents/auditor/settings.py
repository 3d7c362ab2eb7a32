"""The auditor's budget."""

from msgspec import Struct


class AuditorSettings(Struct, frozen=True, kw_only=True):
    # Executions for one audit. A check that needs more ends the audit as `unchecked`.
    probe_budget: int = 30
    # What the routine checks may bring the count to while no probe has shown anything amiss.
    routine_budget: int = 3
