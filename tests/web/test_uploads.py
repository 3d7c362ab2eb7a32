"""What is handed in over the web reaches no file of the server's, and no host but those allowed."""

import gzip
import http.client
import io
import socket
import subprocess
import tarfile

import pytest

from reprobridge.domain import limits
from reprobridge.files.trees import load_tree
from tests.web.consoles import CODE, claim, zipped

CLAIMS = ("claims.toml", '[paper]\ntitle = "Uploaded"\n[[claim]]\nid = "holds"\nvalue = 90\n')
RECIPE = "[[experiment]]\nclaim = 'holds'\ncommand = 'python run.py'\nmetric = { pattern = '(.+)' }\n"


@pytest.fixture(scope="module")
def reviewer(console):
    return console.visitor("reviewer")


def tarred(*entries):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, fields in entries:
            entry = tarfile.TarInfo(name)
            for field, value in fields.items():
                setattr(entry, field, value)
            archive.addfile(entry, io.BytesIO())
    return content.getvalue()


def submit(reviewer, code=None, **data):
    files = {"claims": CLAIMS} | ({"code": ("code.zip", code)} if code else {})
    return reviewer.post("/api/papers", files=files, data=data)


def packed(console, response):
    repository = console.settle(response.json()["paper"]).submission.repository
    return repository, console.call(load_tree, repository.tree, console.client.blobs).files


def test_the_same_upload_twice_is_one_paper_and_its_top_folder_is_its_repository(console, reviewer):
    code = zipped({"study/run.py": CODE, "study\\data\\é.csv": "1", "__MACOSX/._study": ""})
    first, second = submit(reviewer, code), submit(reviewer, code)
    assert first.json() == second.json()
    repository, files = packed(console, first)
    assert (repository.source, sorted(files)) == ("study", ["data/é.csv", "run.py"])
    assert console.verdict(first.json()["paper"], "holds").verdict == "verified"


def test_a_tar_file_keeps_what_is_executable(console, reviewer):
    _, files = packed(console, submit(reviewer, tarred(("./run.py", {}), ("./go.sh", {"mode": 0o4755}))))
    assert {name: file.executable for name, file in files.items()} == {"run.py": False, "go.sh": True}


def test_an_uploads_git_settings_are_never_read(console, reviewer, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run(
        ["git", "-C", tmp_path, *identity, "commit", "-qm", "private", "--allow-empty"], check=True
    )
    response = submit(reviewer, zipped({"git/run.py": CODE, "git/.git": f"gitdir: {tmp_path / '.git'}"}))
    assert packed(console, response)[0].commit is None


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (lambda secret: zipped({"../../escaped": ""}), "lies outside"),
        (lambda secret: zipped({str(secret): "overwritten"}), "lies outside"),
        (
            lambda secret: tarred(("reproduction.toml", {"type": tarfile.SYMTYPE, "linkname": str(secret)})),
            "link",
        ),
        (lambda secret: tarred(("data", {"type": tarfile.LNKTYPE, "linkname": str(secret)})), "link"),
        (lambda secret: zipped({"HEAD": "", "objects/info/alternates": str(secret.parent)}), "bare git"),
        (lambda secret: zipped({"a": "", "a/b": ""}), "cannot be unpacked"),
        (lambda secret: zipped({"run.py": CODE})[:-30], "cannot be unpacked"),
        (lambda secret: b"no archive", "cannot be unpacked"),
        (lambda secret: gzip.compress(_header(limits.REPOSITORY_BYTES + 1)), "more than the limit"),
        (lambda secret: gzip.compress(_header(limits.GIB, tarfile.XHDTYPE)), "header is too large"),
    ],
)
def test_a_harmful_or_broken_archive_is_refused_by_its_own_name(reviewer, tmp_path, archive, cause):
    (secret := tmp_path / "secret").write_text("private")
    response = submit(reviewer, archive(secret))
    assert response.status_code == 400
    assert response.json()["error"].startswith("code.zip: ")
    assert cause in response.json()["error"]
    assert secret.read_text() == "private"


def _header(size_bytes, kind=tarfile.REGTYPE):
    entry = tarfile.TarInfo("zeros")
    entry.size, entry.type = size_bytes, kind
    return entry.tobuf()


def test_a_path_is_never_taken_for_a_paper_or_a_repository(reviewer, tmp_path):
    (tmp_path / "paper.md").write_text("# Private")
    assert "no arXiv id" in submit(reviewer, arxiv=str(tmp_path / "paper.md")).json()["error"]
    assert submit(reviewer, paper=str(tmp_path / "paper.md")).status_code == 400
    for repo in (str(tmp_path), f"file://{tmp_path}", ".", f"{tmp_path}@https://git.invalid/a"):
        assert "clones only https addresses on git.invalid" in submit(reviewer, repo=repo).json()["error"]


def test_no_other_host_is_reached(reviewer):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        own = f"127.0.0.1:{listener.getsockname()[1]}"
        for url in (
            f"https://{own}/a",
            f"http://{own}/a",
            f"ssh://{own}/a",
            f"https://git.invalid@{own}/a",
            f"https://{own}#@git.invalid/a",
            f"https://{own}\\@git.invalid/a",
        ):
            assert "clones only" in submit(reviewer, repo=url).json()["error"]
            assert "no arXiv id" in submit(reviewer, arxiv=url).json()["error"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_an_uploaded_latex_file_inputs_nothing_of_the_servers(console, reviewer, tmp_path):
    (tmp_path / "private.tex").write_text("private")
    source = f"\\input{{{tmp_path}/private}} \\input{{../claims/claims.toml}}".encode()
    response = reviewer.post("/api/papers", files={"paper": ("../../main.tex", source), "claims": CLAIMS})
    path = f"/papers/{response.json()['paper']}/document"
    download = reviewer.get(path)
    assert (download.headers["content-disposition"], download.content) == (
        'attachment; filename="main.tex"',
        source,
    )
    assert console.visitor("participant").get(path).status_code == 403


@pytest.mark.parametrize(
    ("path", "size_bytes"),
    [("/api/papers", limits.UPLOAD_BYTES), ("/api/papers/a/approvals", limits.REQUEST_BYTES)],
)
def test_a_body_past_the_limit_is_refused_unread(console, path, size_bytes):
    connection = http.client.HTTPConnection(console.url.removeprefix("http://"), timeout=120)
    headers = {"authorization": f"Bearer {console.operator_token}", "content-length": str(size_bytes + 1)}
    connection.request("POST", path, b"--", headers | {"content-type": "multipart/form-data; boundary=b"})
    response = connection.getresponse()
    assert (response.status, b"200 MiB" in response.read()) == (413, True)
    connection.close()


def test_a_fault_in_an_uploaded_file_is_named_without_the_servers_folders(reviewer):
    response = reviewer.post("/api/papers", files={"claims": ("mine.toml", CLAIMS[1] + "tolerence = 1")})
    assert response.json()["error"].startswith('mine.toml, claim "holds": unknown key "tolerence"')


def test_evidence_counts_under_the_name_of_the_tokens_holder(console):
    console.submit("open", claim("holds"))
    folder = zipped({"somebody-else/run.py": CODE, "somebody-else/reproduction.toml": RECIPE})
    participant = console.visitor("participant", "grace")
    assert (
        participant.post("/api/papers/open/evidence", files={"folder": ("e.zip", folder)}).status_code == 202
    )
    assert console.verdict("open", "holds").reproductions[-1].by == "grace"
    lacking = participant.post(
        "/api/papers/open/evidence", files={"folder": ("e.zip", zipped({"run.py": ""}))}
    )
    assert lacking.json()["error"].startswith("e/reproduction.toml: no such file")
