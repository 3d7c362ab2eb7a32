from pathlib import Path

import pytest

from reprobridge.domain.evidence import FileTrace
from reprobridge.domain.experiments import Environment
from reprobridge.files.trees import load_tree
from reprobridge.sandbox.trace import Trace

LOOKING = """
import os
for name in ("data/test.csv", "/data/of-the-author.npy", "cache.pkl"):
    try:
        open(name)
    except IOError:
        pass
open("cache.pkl", "w").close()
os.path.exists("checked.csv"), os.path.isdir("output"), os.path.exists("main.py")
print("score: 0.0")
"""
MISSING = ("/data/of-the-author.npy", "checked.csv", "data/test.csv")


async def test_reads_and_writes_are_seen_also_from_other_programs_and_in_new_folders(
    lab_with, run_python, blobs
):
    program = """
import mmap, os, helper
os.system("cat data/by-cat.csv >/dev/null; touch touched.txt")
with open("data/mapped.bin") as file:
    mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
os.makedirs("out/deep")
open("out/deep/new.txt", "w").write("1")
open("draft", "w").write("2")
os.replace("draft", "replaced.txt")
open("changed.txt", "a").write("3")
"""
    names = "helper.py data/by-cat.csv data/mapped.bin data/unused.csv touched.txt replaced.txt changed.txt"
    result = await run_python(lab_with(), program, dict.fromkeys(names.split(), "0"), keep_tree=True)
    assert result.trace == FileTrace(
        read=("data/by-cat.csv", "data/mapped.bin", "helper.py", "main.py"),
        written=("changed.txt", "draft", "out/deep/new.txt", "replaced.txt"),
    )
    assert "out/deep/new.txt" in (await load_tree(result.tree, blobs)).files


async def test_a_shipped_result_file_is_not_recorded_as_written(lab_with, setup_of, label):
    lab = lab_with()
    setup = await setup_of(
        lab, "open('result.txt', 'a').close()", {"result.txt": "score: 7"}, file="result.txt"
    )
    execution = await lab.execute(setup, label, seed=0, timeout_seconds=120)
    assert (execution.value, await lab.trace(execution)) == (7, FileTrace(read=("main.py",)))


def test_nothing_is_lost_when_the_kernels_queue_overflows(write_folder):
    folder = write_folder("workspace", dict.fromkeys(["a", "b", "late", "changed", "unused"], "0"))
    trace = Trace(folder)
    trace.begin()
    for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2):
        (folder / "a").read_bytes()
        (folder / "b").read_bytes()
    (folder / "late").read_bytes()
    (folder / "changed").write_text("10")
    trace.end()
    assert trace.read >= {"a", "b", "late"}
    assert trace.written == {"changed"}


async def test_files_looked_for_in_vain_are_named_though_the_error_is_caught(lab_with, setup_of, label):
    lab = lab_with()
    execution = await lab.execute(await setup_of(lab, LOOKING), label, seed=0, timeout_seconds=120)
    assert execution.missing == MISSING


@pytest.mark.parametrize("python", ["2.7", "3.6", "3.7"])
async def test_old_interpreters_run_and_give_the_same_hint(lab, run_python, python):
    if python not in await lab.pythons():
        pytest.skip(f"Python {python} is not installed")
    program = f"{LOOKING}import sys\nprint(sys.version[:3])"
    result = await run_python(lab, program, environment=Environment(python=python))
    assert (result.output.decode(), result.trace.missing) == (f"score: 0.0\n{python}\n", MISSING)
