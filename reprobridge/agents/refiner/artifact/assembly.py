"""Lays a blueprint out as an artifact."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reprobridge.agents.refiner.artifact.blueprint import Blueprint
from reprobridge.agents.refiner.downloads.serving import download_files
from reprobridge.domain.artifacts import Download
from reprobridge.domain.digests import Tree, TreeDigest
from reprobridge.domain.experiments import RECIPE_FILE, Recipe
from reprobridge.domain.ports import Blobs
from reprobridge.files.recipe_file import format_recipe
from reprobridge.files.trees import change_tree, load_tree, store_tree

SOURCE_FOLDER = "src"
LOCK_FILE = "setup/requirements.lock"


class Artifact(NamedTuple):
    digest: TreeDigest
    recipe: Recipe
    # What assembling has to report, such as each secret that it left out.
    notes: tuple[str, ...]


async def stage(source: TreeDigest, downloads: Sequence[Download] | None, blobs: Blobs) -> TreeDigest:
    """The part of an artifact that experiments use, for trial runs. None is for code that fetches nothing."""
    tree = await load_tree(source, blobs)
    files = {f"{SOURCE_FOLDER}/{path}": file for path, file in tree.files.items()}
    if downloads is not None:
        files |= await download_files(downloads, blobs)
    return await store_tree(Tree(files), blobs)


async def assemble(blueprint: Blueprint, blobs: Blobs) -> Artifact:
    lock = blueprint.lock
    environment = replace(
        blueprint.environment, python=lock.python, image=lock.image, lock=LOCK_FILE if lock.pins else None
    )
    recipe = Recipe(environment=environment, experiments=blueprint.experiments)
    files = {RECIPE_FILE: format_recipe(recipe).encode()}
    if lock.pins:
        files[LOCK_FILE] = await blobs.get(lock.pins)
    staged = await stage(blueprint.source, blueprint.downloads or None, blobs)
    return Artifact(await change_tree(staged, files, blobs), recipe, ())
