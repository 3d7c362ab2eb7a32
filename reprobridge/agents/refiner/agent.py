"""The refiner: a repository and the labels of its claims in, an artifact out."""

import re
import time

from msgspec.structs import replace

from reprobridge.agents.refiner.checkout import Checkout
from reprobridge.agents.refiner.period import Period
from reprobridge.agents.refiner.reading.commands import commands
from reprobridge.agents.refiner.reading.options import options
from reprobridge.agents.refiner.reading.python_source import reachable
from reprobridge.agents.refiner.settings import RefinerSettings
from reprobridge.agents.refiner.words import same_name, telling, words
from reprobridge.domain.artifacts import Obstacle, Repair
from reprobridge.domain.digests import Tree
from reprobridge.domain.events import Event
from reprobridge.domain.events.artifacts import ArtifactRefined, ArtifactRequested
from reprobridge.domain.experiments import RECIPE_FILE, BuildFailure, Experiment, Metric, Recipe
from reprobridge.domain.ports import Lab
from reprobridge.domain.readings import shown
from reprobridge.files.recipe_file import format_recipe, parse_recipe
from reprobridge.files.trees import change_tree, store_tree


async def refine(request: ArtifactRequested, *, lab: Lab, settings: RefinerSettings) -> list[Event]:
    started = time.monotonic()
    checkout = await Checkout.load(request.repository.tree, lab.blobs)
    refined = await (_as_given if RECIPE_FILE in checkout.texts else _planned)(request, checkout, lab)
    return [replace(refined, seconds=time.monotonic() - started)]


def _blocked(request: ArtifactRequested, reason: str) -> ArtifactRefined:
    return ArtifactRefined(obstacles=tuple(Obstacle(claim=c.id, reason=reason) for c in request.labels))


async def _as_given(request: ArtifactRequested, checkout: Checkout, lab: Lab) -> ArtifactRefined:
    recipe = parse_recipe(checkout.texts[RECIPE_FILE].encode(), RECIPE_FILE)
    lock = await lab.lock(recipe.environment, request.repository.tree)
    if isinstance(lock, BuildFailure):
        return _blocked(request, f"Its environment could not be built: {lock.summary}")
    absent = [label.id for label in request.labels if not recipe.experiment_for(label.id)]
    obstacles = tuple(Obstacle(claim=c, reason=f"{RECIPE_FILE} has no experiment for it") for c in absent)
    return ArtifactRefined(artifact=request.repository.tree, recipe=recipe, lock=lock, obstacles=obstacles)


async def _planned(request: ArtifactRequested, checkout: Checkout, lab: Lab) -> ArtifactRefined:
    if not (found := commands(checkout)):
        return _blocked(request, "The repository has no command to run")
    period = Period().covering(checkout, found[0].launch)
    environment = period.environment(period.wanted_python(await lab.pythons()))
    lock = await lab.lock(environment)
    if isinstance(lock, BuildFailure):
        return _blocked(request, f"Its environment could not be built: {lock.summary}")
    tree = await store_tree(Tree({f"src/{p}": f for p, f in checkout.stored.items()}), lab.blobs)
    experiments, obstacles, repairs = [], [], []
    for label in request.labels:
        launch = found[0].launch
        for option in options(reachable(checkout, launch)):
            for choice in option.choices:
                if same_name(words(choice), telling(label.method)):
                    launch = option.given(launch, choice)
        result = await lab.shell(tree, lock, launch.shell(), timeout_seconds=request.timeout_seconds)
        if absent := re.search(r"No such file or directory: '([\w/]+)/", shown(result.output)):
            tree = await change_tree(tree, {f"src/{absent[1]}/.gitkeep": b""}, lab.blobs)
            repairs.append(Repair(kind="output-folder", where=absent[1], reason="The code writes there."))
            result = await lab.shell(tree, lock, launch.shell(), timeout_seconds=request.timeout_seconds)
        pattern = re.escape(label.metric or "") + r": ([0-9.]+)"
        if result.exit_status or not re.search(pattern, shown(result.output)):
            obstacles.append(Obstacle(claim=label.id, reason="Its command printed no such number"))
            continue
        scale = {name: rf"(\d+) {name}" for name in label.scale}
        metric = Metric(pattern=pattern, unit="fraction")
        experiments.append(Experiment(claim=label.id, command=launch.shell(), metric=metric, scale=scale))
    recipe = Recipe(environment=environment, experiments=tuple(experiments))
    return ArtifactRefined(
        artifact=await change_tree(tree, {RECIPE_FILE: format_recipe(recipe).encode()}, lab.blobs),
        recipe=recipe,
        lock=lock,
        obstacles=tuple(obstacles),
        repairs=tuple(repairs),
        source_folder="src",
    )
