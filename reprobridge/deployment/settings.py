"""Settings: `settings.toml` in the home, with `REPROBRIDGE_<SECTION>_<KEY>` variables over it."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct, inspect

from reprobridge.agents.auditor.settings import AuditorSettings
from reprobridge.agents.differential.settings import DifferentialSettings
from reprobridge.agents.judge.settings import JudgeSettings
from reprobridge.agents.refiner.settings import RefinerSettings
from reprobridge.files.toml_tables import known_keys, parse_toml, read_toml_file, to_struct
from reprobridge.sandbox.settings import SandboxSettings


class Settings(Struct, frozen=True, kw_only=True):
    sandbox: SandboxSettings = SandboxSettings()
    refiner: RefinerSettings = RefinerSettings()
    auditor: AuditorSettings = AuditorSettings()
    differential: DifferentialSettings = DifferentialSettings()
    judge: JudgeSettings = JudgeSettings()


def load_settings(home: Path) -> Settings:
    path = home / "settings.toml"
    written = parse_toml(read_toml_file(path), str(path)) if path.exists() else {}
    tables = known_keys(written, Settings.__struct_fields__, str(path))
    sections: dict[str, Any] = {}
    for section in _fields(Settings):
        assert isinstance(section.type, inspect.StructType)
        kind, place = section.type.cls, f"{path}, [{section.name}]"
        table = known_keys(tables.get(section.name, {}), kind.__struct_fields__, place)
        sections[section.name] = to_struct(table, kind, place)
        for field in section.type.fields:
            variable = f"REPROBRIDGE_{section.name}_{field.name}".upper()
            if value := os.environ.get(variable):
                listed = isinstance(field.type, inspect.VarTupleType)
                table[field.name] = [part.strip() for part in value.split(",")] if listed else value
                sections[section.name] = to_struct(table, kind, variable)
    return Settings(**sections)


def _fields(kind: type[Struct]) -> tuple[inspect.Field, ...]:
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    return info.fields
