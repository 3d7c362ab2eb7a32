"""A task set: a TOML file with one [[task]] for each paper."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reprobridge.domain.errors import InputError
from reprobridge.files.manifest import located
from reprobridge.files.toml_tables import known_keys, parse_toml, read_toml_file, tables, to_struct


class Task(Struct, frozen=True, kw_only=True):
    name: str
    repo: str
    # Its values are the reference values.
    claims: str
    paper: str | None = None
    only: tuple[str, ...] = ()


def read_tasks(path: Path) -> list[Task]:
    """`path` is the file, or a folder with a tasks.toml. Paths in it start at its own folder."""
    path = path / "tasks.toml" if path.is_dir() else path
    document = known_keys(parse_toml(read_toml_file(path), str(path)), ("task",), str(path))
    tasks: dict[str, Task] = {}
    for number, entry in enumerate(tables(document.get("task", [])), 1):
        task = to_struct(entry, Task, f"{path}, task {number}")
        if task.name in tasks:
            raise InputError(f'{path}, task {number}: the name "{task.name}" is used twice.')
        places = {key: located(getattr(task, key), path.parent) for key in ("repo", "claims", "paper")}
        tasks[task.name] = replace(task, **places)
    if not tasks:
        raise InputError(f"{path}: no task. Each one begins with a line [[task]].")
    return list(tasks.values())
