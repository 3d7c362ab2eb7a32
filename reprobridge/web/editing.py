"""A paper's claims as a form, and back. The claims file's reader checks what was typed."""

from collections.abc import Mapping, Sequence

import msgspec

from reprobridge.domain.claims import Claim, PaperInfo
from reprobridge.domain.digests import derive_id
from reprobridge.files.claims_file import format_claims, parse_claims
from reprobridge.files.toml_tables import format_keys

_WORDS = ("text", "method", "dataset", "metric", "baseline", "unit", "where")
_NUMBERS = ("value", "at_least", "at_most", "spread", "tolerance")


def fingerprint(claims: Sequence[Claim]) -> str:
    """Tells whether a form was made from these claims."""
    return derive_id(claims)


def as_toml(claims: Sequence[Claim]) -> str:
    return format_claims(PaperInfo(), claims)


def as_fields(claim: Claim) -> dict[str, str]:
    fields = {name: " ".join((getattr(claim, name) or "").split()) for name in _WORDS}
    fields |= {name: "" if (number := getattr(claim, name)) is None else repr(number) for name in _NUMBERS}
    if claim.value is not None and claim.decimals is not None and 0 <= claim.decimals <= 20:
        printed = f"{claim.value:.{claim.decimals}f}"
        fields["value"] = printed if float(printed) == claim.value else fields["value"]
    return fields


def edited_claims(standing: Sequence[Claim], form: Mapping[str, str]) -> list[Claim]:
    """The claims that remain. One whose fields were left alone keeps its version."""
    if "toml" in form:
        return list(parse_claims(form["toml"].encode(), "The claims file").claims)
    return [
        _edited(claim, {name: form.get(f"{row}.{name}", text) for name, text in as_fields(claim).items()})
        for row, claim in enumerate(standing)
        if f"{row}.drop" not in form
    ]


def _edited(claim: Claim, typed: dict[str, str]) -> Claim:
    before = as_fields(claim)
    changed = {name: text for name, raw in typed.items() if (text := " ".join(raw.split())) != before[name]}
    if not changed:
        return claim
    table = msgspec.to_builtins(claim) | changed
    if "value" in changed:
        table.pop("decimals", None)
    content = "[[claim]]\n" + format_keys({name: value for name, value in table.items() if value != ""})
    return parse_claims(content.encode(), "The form").claims[0]
