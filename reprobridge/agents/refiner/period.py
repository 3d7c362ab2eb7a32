"""The environment of a repository's own time, and the nearest ones to try when that cannot be had."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from reprobridge.agents.refiner.checkout import Checkout
from reprobridge.agents.refiner.launch import Launch
from reprobridge.agents.refiner.reading.dependencies import declared, distribution
from reprobridge.agents.refiner.reading.python_source import is_python_2, outside_modules, reachable
from reprobridge.domain.experiments import Environment

YEAR = timedelta(days=365)
# The day from which each Python was in common use, with wheels of the usual packages.
_IN_USE = {
    "3.6": date(2017, 6, 1),
    "3.7": date(2019, 3, 1),
    "3.8": date(2020, 9, 1),
    "3.9": date(2021, 9, 1),
    "3.10": date(2022, 9, 1),
    "3.11": date(2023, 9, 1),
    "3.12": date(2024, 9, 1),
    "3.13": date(2025, 9, 1),
}
# Before this day few packages had wheels for Linux.
EARLIEST = date(2017, 6, 1)
_TENSORFLOW_1 = re.compile(r"\btf\.(placeholder|Session|contrib|app\.flags|set_random_seed|get_variable)\b")
_LAST_OF_TENSORFLOW_1 = date(2021, 1, 31)
# Their pins matter even where only another package imports them.
_FOUNDATIONS = ("numpy", "scipy", "protobuf")


@dataclass(frozen=True)
class Period:
    """What is asked of the environment. No day means today."""

    day: date | None = None
    python_2: bool = False
    packages: frozenset[str] = frozenset()
    # The authors' version constraints, which are given up when nothing installs or runs with them.
    pins: Mapping[str, str] = field(default_factory=dict)
    # Constraints that the code itself shows, which are kept.
    bounds: Mapping[str, str] = field(default_factory=dict)
    tried_days: tuple[date | None, ...] = ()

    def covering(self, checkout: Checkout, launch: Launch) -> "Period":
        """The period with what this launch imports."""
        code = reachable(checkout, launch)
        packages = {distribution(module) for module in outside_modules(checkout, code)}
        versions = declared(checkout, (launch.script or f"{launch.folder}/").rpartition("/")[0])
        packages |= {name for name in _FOUNDATIONS if packages and versions.get(name)}
        pins = {name: versions[name] for name in packages - self.packages if versions.get(name)}
        period = replace(
            self,
            python_2=self.python_2 or any(map(is_python_2, code.values())),
            packages=self.packages | packages,
            pins={**pins, **self.pins},
        )
        if any(_TENSORFLOW_1.search(text) and "compat.v1" not in text for text in code.values()):
            day = min(self.day or date.max, _LAST_OF_TENSORFLOW_1)
            return replace(period, day=day, bounds={**self.bounds, "tensorflow": "<2"})
        return period

    def environment(self, python: str) -> Environment:
        limits = {name: filter(None, (self.pins.get(name), self.bounds.get(name))) for name in self.packages}
        requirements = tuple(name + ",".join(limits[name]) for name in sorted(self.packages))
        return Environment(python=python, requirements=requirements, as_of=self.day if requirements else None)

    def wanted_python(self, pythons: Sequence[str]) -> str:
        """With no day, the Python that has had two years to gather wheels."""
        if self.python_2:
            return "2.7"
        if "tensorflow" in self.bounds:
            return "3.7" if (self.day or date.max) >= _IN_USE["3.7"] else "3.6"
        if self.day is None:
            return "3.11" if "3.11" in pythons else pythons[-1]
        return max((name for name, day in _IN_USE.items() if day <= self.day), key=_number, default="3.6")

    def ladder(self, pythons: Sequence[str]) -> Iterator[tuple["Period", str]]:
        """This period with its Python, then ever less faithful ones: later days, and no pins."""
        later = [self.day + YEAR * years for years in (1, 2, 4)] if self.day else []
        days = [self.day, *(day for day in later if day < max(_IN_USE.values())), None]
        tried = []
        for day in days:
            for pins in (self.pins, {}):
                period = replace(self, day=day, pins=pins)
                nearest = by_nearness(period.wanted_python(pythons), pythons)
                # Exact pins have wheels only for the Pythons of their own time, which may be older.
                older = [p for p in reversed(pythons) if 300 < _number(p) < _number(nearest[0])]
                is_exact = day == self.day and any("==" in pin for pin in pins.values())
                for python in [nearest[0], *(older[:4] if is_exact else [])]:
                    if (environment := period.environment(python)) not in tried:
                        tried.append(environment)
                        yield period, python


def _number(python: str) -> int:
    major, minor = python.split(".")[:2]
    return int(major) * 100 + int(minor)


def by_nearness(wanted: str, pythons: Sequence[str]) -> list[str]:
    return sorted(pythons, key=lambda python: abs(_number(python) - _number(wanted)))
