"""Bisects a package's releases for the first that changes the result."""

from contextlib import suppress

from packaging.version import InvalidVersion, Version

from reprobridge.agents.differential.differences import Difference
from reprobridge.agents.differential.gauge import Gauge
from reprobridge.agents.differential.hybrids import Hybrids
from reprobridge.agents.differential.reruns import Reruns, Unsettled
from reprobridge.agents.differential.search import Span


async def first_release(
    package: Difference, span: Span, hybrids: Hybrids, gauge: Gauge, reruns: Reruns
) -> tuple[str | None, str]:
    """The release, when every one before it could be told apart from it, and a sentence either way."""
    without, with_it = await hybrids.subject(span.lower), await hybrids.subject(span.upper)
    if not (package.a and package.b and without and with_it):
        return None, ""
    try:
        (old, start), (new, end) = sorted(
            ((package.a, without), (package.b, with_it)), key=lambda pair: Version(pair[0])
        )
        known = await reruns.lab.releases(package.name)
        between = [release for release in known if Version(old) < Version(release) < Version(new)]
    except InvalidVersion:
        return None, ""
    unusable: list[str] = []
    with suppress(Unsettled):
        for _ in range(reruns.settings.release_builds):
            if not (untried := [release for release in between if release not in unusable]):
                break
            release = untried[(len(untried) - 1) // 2]
            subject = await hybrids.with_release(span.lower, package.name, release)
            if subject is None or not await gauge.runs(subject):
                unusable.append(release)
            elif await gauge.lies_before(start, subject, end):
                new, between = release, between[: between.index(release)]
            else:
                old, between = release, between[between.index(release) + 1 :]
    if known and not between:
        return new, f"{package.name} {new} is the first release that changes the result."
    return (
        None,
        f"The change came after {package.name} {old} and by {new}; the releases between were not told apart.",
    )
