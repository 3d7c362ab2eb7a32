"""Settings: `settings.toml` in the home, with `REPROBRIDGE_<SECTION>_<KEY>` variables over it."""

import os
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, inspect, structs

from reprobridge.agents.auditor.settings import AuditorSettings
from reprobridge.agents.differential.settings import DifferentialSettings
from reprobridge.agents.judge.settings import JudgeSettings
from reprobridge.agents.refiner.settings import RefinerSettings
from reprobridge.files.toml_tables import known_keys, parse_toml, read_toml_file, to_struct
from reprobridge.models.settings import RoleSettings
from reprobridge.sandbox.settings import SandboxSettings

S = TypeVar("S", bound=Struct)


class Settings(Struct, frozen=True, kw_only=True):
    sandbox: SandboxSettings = SandboxSettings()
    refiner: RefinerSettings = RefinerSettings()
    auditor: AuditorSettings = AuditorSettings()
    differential: DifferentialSettings = DifferentialSettings()
    judge: JudgeSettings = JudgeSettings()
    model: RoleSettings = RoleSettings()


def load_settings(home: Path) -> Settings:
    path = home / "settings.toml"
    written = parse_toml(read_toml_file(path), str(path)) if path.exists() else {}
    return _section(Settings, written, str(path), ())


def _section(kind: type[S], written: object, file: str, names: tuple[str, ...]) -> S:
    """A field that is a struct is a table of its own, such as [model.auditor]."""
    place = f"{file}, [{'.'.join(names)}]" if names else file
    table, inner = known_keys(written, kind.__struct_fields__, place), {}
    for field in _fields(kind):
        if isinstance(field.type, inspect.StructType):
            inner[field.name] = _section(
                field.type.cls, table.pop(field.name, {}), file, (*names, field.name)
            )
    section = to_struct(table, kind, place)
    for field in _fields(kind):
        variable = "_".join(("REPROBRIDGE", *names, field.name)).upper()
        if field.name not in inner and (value := os.environ.get(variable)):
            listed = isinstance(field.type, inspect.VarTupleType)
            table[field.name] = [part.strip() for part in value.split(",")] if listed else value
            section = to_struct(table, kind, variable)
    return structs.replace(section, **inner)


def _fields(kind: type[Struct]) -> tuple[inspect.Field, ...]:
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    return info.fields
