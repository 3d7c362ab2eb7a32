"""What an environment of another time is made of."""

from collections.abc import Iterable
from datetime import date

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet


def python_of(day: date) -> str:
    """The Python 3 that was a year old on that day, which is the one that packages had wheels for."""
    # Since 3.8, in 2019, there has been one release each October.
    return f"3.{max(day.year - 2013 + (day.month > 10), 6)}"


def unpinned(requirements: Iterable[str]) -> tuple[str, ...]:
    """The same packages, with their extras and markers, in any version."""
    loose = []
    for line in requirements:
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            loose.append(line)
        else:
            requirement.specifier = SpecifierSet()
            loose.append(str(requirement))
    return tuple(loose)
