"""The settings that the authors document: commands in a README, and configuration files that they ship."""

import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from reprobridge.agents.differential.commands import Item, join, parse, with_item, with_variable
from reprobridge.agents.differential.configurations import FORMATS, read_keys
from reprobridge.agents.differential.differences import factor_of_setting
from reprobridge.agents.differential.reruns import Subject
from reprobridge.domain import limits
from reprobridge.domain.digests import Tree
from reprobridge.domain.evidence import FileTrace
from reprobridge.domain.experiments import RECIPE_FILE, Experiment, Setup
from reprobridge.domain.ports import Blobs
from reprobridge.files.trees import change_tree, load_tree

_DOCUMENT = re.compile(r"(?i)(^|/)readme[^/]*$|\.(md|rst|sh)$")
_INLINE_CODE = re.compile(r"`([^`\n]+)`")
_PLACEHOLDER = re.compile(r"[$<>\[\]{}`]|\.\.\.")
# These choose what is measured. Under another value, a number would belong to another claim.
_SUBJECT = re.compile(
    r"(?i)^-*(model|method|algo(rithm)?|arch|classifier|data(set)?|task|metric|split|help|h|m)$"
)
_LARGEST_BYTES = 256 * limits.KIB
_MOST_FILES = 50


async def documented(setup: Setup, trace: FileTrace, blobs: Blobs) -> list[Subject]:
    tree = await load_tree(setup.tree, blobs)
    subjects = []
    for path, content in (
        await _contents(tree, [p for p in tree.files if _DOCUMENT.search(p)], blobs)
    ).items():
        for settings in _settings_in(content.decode(errors="replace"), setup.experiment):
            changed = replace(setup, experiment=_applied(setup.experiment, settings))
            subjects.append(Subject(f"the settings in {path}: {join(settings)}", changed))
    tables = [p for p in tree.files if PurePosixPath(p).suffix in FORMATS and p != RECIPE_FILE]
    keys = {
        path: read_keys(path, content) or {}
        for path, content in (await _contents(tree, tables, blobs)).items()
    }
    for used in keys.keys() & set(trace.read):
        for other in sorted(keys.keys() - set(trace.read)):
            alike = 2 * len(keys[used].keys() & keys[other].keys()) > len(keys[used])
            if alike and PurePosixPath(used).suffix == PurePosixPath(other).suffix:
                swapped = await change_tree(setup.tree, {used: tree.files[other]}, blobs)
                subjects.append(
                    Subject(f"the settings in {other}, in place of {used}", replace(setup, tree=swapped))
                )
    return subjects


async def _contents(tree: Tree, paths: list[str], blobs: Blobs) -> dict[str, bytes]:
    small = sorted(
        (p for p in paths if tree.files[p].size_bytes <= _LARGEST_BYTES), key=lambda p: (p.count("/"), p)
    )
    return {path: await blobs.get(tree.files[path].digest) for path in small[:_MOST_FILES]}


def _settings_in(text: str, experiment: Experiment) -> Iterator[list[Item]]:
    """The flags and variables of each command that runs the same program, or that are quoted alone."""
    own = parse(experiment.command)
    programs = {PurePosixPath(item.value).name for item in own if item.is_program}
    fixed = {item.name: item.value for item in own if _SUBJECT.match(item.name)}
    lines = [line for line in re.sub(r"\\\r?\n", " ", text).splitlines() if "`" not in line]
    for snippet in (*lines, *_INLINE_CODE.findall(text)):
        items = parse(snippet.strip().removeprefix("$ ").partition(" #")[0])
        runs_it = any(item.is_program and PurePosixPath(item.value).name in programs for item in items)
        quoted_alone = snippet not in lines and all(item.kind in ("flag", "variable") for item in items)
        same_subject = all(fixed.get(item.name, item.value) == item.value for item in items)
        settings = [item for item in items if _is_setting(item) and item not in own]
        if settings and same_subject and (runs_it or quoted_alone):
            yield settings


def _is_setting(item: Item) -> bool:
    return (
        item.kind in ("flag", "variable")
        and not (_SUBJECT.match(item.name) or _PLACEHOLDER.search(item.text))
        and factor_of_setting(item.name, "configuration") != "seed"
        and not (item.text.count('"') % 2 or item.text.count("'") % 2 or item.text.endswith("\\"))
    )


def _applied(experiment: Experiment, settings: list[Item]) -> Experiment:
    for item in settings:
        if item.kind == "variable":
            experiment = with_variable(
                experiment, item.name, "".join(shlex.split(item.text.partition("=")[2]))
            )
        else:
            experiment = with_item(experiment, item)
    return experiment
