import subprocess
from datetime import date

import pytest

from reprobridge.domain.errors import InputError
from reprobridge.files.repository import load_repository, locate
from reprobridge.files.trees import load_tree, pack


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


async def test_nothing_outside_is_packed_and_the_missing_parts_are_named(write_folder, tmp_path, blobs):
    (tmp_path / "secret").write_text("private")
    folder = write_folder(
        "dépôt with spaces",
        {
            "run.py": "print(1)",
            "data.csv": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
            ".gitmodules": '[submodule "lib"]\n\tpath = third/lib\n\turl = ../lib\n',
        },
    )
    (folder / "outside").symlink_to(tmp_path / "secret")
    (folder / "inside").symlink_to("run.py")
    (folder / "loop").symlink_to(".")
    tree, gaps = await pack(folder, blobs)
    assert set((await load_tree(tree, blobs)).files) == {".gitmodules", "inside", "run.py"}
    assert "LFS" in gaps["data.csv"]
    assert "submodule" in gaps["third/lib"]
    assert "outside" in gaps["outside"]


async def test_a_git_url_is_taken_at_its_revision(write_folder, blobs, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2019-05-04T12:00:00Z")
    folder = write_folder("code", {"old.py": ""})
    for step in (
        ("init",),
        ("add", "."),
        ("commit", "-m", "First"),
        ("tag", "v1"),
        ("mv", "old.py", "new.py"),
    ):
        git(folder, *step)
    git(folder, "commit", "-m", "Second")
    repository = await load_repository(locate(f"{folder.as_uri()}@v1"), blobs)
    assert list((await load_tree(repository.tree, blobs)).files) == ["old.py"]
    assert repository.committed == date(2019, 5, 4)
    with pytest.raises(InputError, match='no revision "v2"'):
        await load_repository(locate(f"{folder.as_uri()}@v2"), blobs)


def test_a_credential_in_a_url_is_not_part_of_its_public_address():
    location = locate("https://me:secret@example.org/owner/name.git@main")
    assert (location.public_address, location.revision) == ("https://example.org/owner/name.git", "main")
