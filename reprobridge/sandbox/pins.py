"""Requirements files, as they are given and as a lock keeps them."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from reprobridge.sandbox.jobs import Unavailable

_HASH = re.compile(r"\s+--hash[= ]\s*(\w+:[0-9a-fA-F]+)")
# Which index is used is the machine's choice, never the code's.
_IGNORED = re.compile(
    r"(-[if]|--(extra-)?index-url|--find-links|--trusted-host|--require-hashes|--(no|only|prefer)-binary)"
)


class Pin(NamedTuple):
    requirement: Requirement
    hashes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return canonicalize_name(self.requirement.name)

    @property
    def version(self) -> str | None:
        exact = (
            s.version
            for s in self.requirement.specifier
            if s.operator in ("==", "===") and "*" not in s.version
        )
        return next(exact, None)

    @property
    def is_locked(self) -> bool:
        url = self.requirement.url
        return bool(re.search(r"@[0-9a-f]{40}\b", url or "") or (self.hashes and (self.version or url)))


def parse_pins(text: str) -> list[Pin]:
    """Raises Unavailable for a line that is no requirement, or names a local file or a credential."""
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in re.sub(r"\\\r?\n", " ", text).splitlines())
    return [_pin(line) for line in lines if line and not _IGNORED.match(line)]


def _pin(line: str) -> Pin:
    try:
        requirement = Requirement(_HASH.sub("", line))
        address = urlsplit(requirement.url or "https://")
    except (InvalidRequirement, ValueError):
        shown = re.sub(r"(?<=://)[^/\s]+@", "", line)[:200]
        raise Unavailable(f'"{shown}" is no requirement of the form name==1.0 or name @ https://…') from None
    if address.scheme not in ("https", "http", "git+https", "git+http") or "@" in address.netloc:
        raise Unavailable(f"the requirement {requirement.name} is not at a public web address")
    return Pin(requirement, tuple(sorted(set(_HASH.findall(line)))))


def render_pins(pins: Iterable[Pin]) -> str:
    return "".join(
        " \\\n    ".join([str(pin.requirement), *(f"--hash={digest}" for digest in pin.hashes)]) + "\n"
        for pin in sorted(pins, key=lambda pin: pin.name)
    )


def pin_of_file(name: str, digest: str) -> Pin:
    """The pin of a downloaded wheel or source archive."""
    stem = re.sub(r"\.(tar\.\w+|tgz|zip)$", "", name)
    package, version = stem.split("-")[:2] if name.endswith(".whl") else stem.rsplit("-", 1)
    return _pin(f"{canonicalize_name(package)}=={version} --hash={digest}")
