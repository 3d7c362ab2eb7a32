"""`reproduction.toml`: what makes a folder a reproduction."""

from pathlib import Path

import msgspec

from reprobridge.domain.errors import InputError
from reprobridge.domain.experiments import RECIPE_FILE, Environment, Experiment, Recipe
from reprobridge.files.toml_tables import (
    format_keys,
    known_keys,
    parse_toml,
    read_toml_file,
    tables,
    to_struct,
)


def read_recipe(folder: Path) -> Recipe:
    path = folder / RECIPE_FILE
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    if not path.exists():
        raise InputError(f"{path}: no such file. A reproduction folder names its experiments there.")
    recipe = parse_recipe(read_toml_file(path), str(path))
    if recipe.environment.lock and not (folder / recipe.environment.lock).is_file():
        raise InputError(f'{path}, [environment]: the lock "{recipe.environment.lock}" is not in the folder.')
    return recipe


def parse_recipe(content: bytes, name: str) -> Recipe:
    document = known_keys(parse_toml(content, name), ("environment", "experiment", "experiments"), name)
    entries = [*tables(document.get("experiment", [])), *tables(document.get("experiments", []))]
    if not entries:
        raise InputError(f"{name}: no experiment. Each one begins with a line [[experiment]].")
    experiments: dict[str, Experiment] = {}
    for number, entry in enumerate(entries, 1):
        experiment = to_struct(entry, Experiment, f"{name}, experiment {number}")
        if not experiment.command.strip():
            raise InputError(f'{name}, experiment {number}: the key "command" is empty.')
        if experiments.setdefault(experiment.claim, experiment) is not experiment:
            raise InputError(f'{name}, experiment {number}: the claim "{experiment.claim}" already has one.')
    environment = to_struct(document.get("environment", {}), Environment, f"{name}, [environment]")
    return Recipe(environment=environment, experiments=tuple(experiments.values()))


def format_recipe(recipe: Recipe) -> str:
    parts = ["[[experiment]]\n" + format_keys(msgspec.to_builtins(entry)) for entry in recipe.experiments]
    if environment := msgspec.to_builtins(recipe.environment):
        parts.insert(0, "[environment]\n" + format_keys(environment))
    return "\n".join(parts)
