import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from msgspec.structs import replace

from reprobridge.agents.refiner.artifact.assembly import stage
from reprobridge.agents.refiner.downloads.fetching import fetch
from reprobridge.agents.refiner.downloads.serving import WITH_DOWNLOADS, wanted_urls
from reprobridge.agents.refiner.settings import RefinerSettings
from reprobridge.domain.artifacts import Download
from reprobridge.domain.digests import Tree, digest_of
from reprobridge.domain.experiments import Environment
from reprobridge.files.trees import store_tree, unpack
from tests.artifact.blueprints import EXPERIMENT, FILES, blueprint_of, sh, written

BODY = b"accuracy: 0.75\n"
ALLOWED = RefinerSettings(data_hosts=("127.0.0.1",), download_bytes=1000)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        elsewhere = f"http://localhost:{self.server.server_port}/data.txt"
        target = {"/moved": "/data.txt", "/loop": "/loop", "/away": elsewhere}.get(self.path)
        self.send_response(302 if target else 404 if self.path == "/gone" else 200)
        if target:
            self.send_header("Location", target)
        if self.path == "/cut":
            self.send_header("Content-Length", "500")
        self.end_headers()
        self.wfile.write(BODY * (100 if self.path == "/large" else 1))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


async def test_no_host_is_allowed_by_default(server, blobs):
    refused = await fetch(f"{server.url}/data.txt", RefinerSettings(), blobs)
    assert f"{server.url}/data.txt" in refused.reason
    assert "data_hosts" in refused.reason
    assert server.asked == []


async def test_a_download_is_pinned_under_the_address_that_the_code_uses(server, blobs):
    download = await fetch(f"{server.url}/moved", ALLOWED, blobs)
    assert download == Download(url=f"{server.url}/moved", digest=digest_of(BODY), size_bytes=len(BODY))
    assert await blobs.get(download.digest) == BODY


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/away", "localhost is not allowed"),
        ("/loop", "redirects more than"),
        ("/gone", "404"),
        ("/large", "download_bytes"),
        ("/cut", "could not be fetched"),
    ],
)
async def test_a_download_that_cannot_be_had_names_its_cause(server, blobs, path, cause):
    assert cause in (await fetch(server.url + path, ALLOWED, blobs)).reason
    assert set(server.asked) == {path}


@pytest.fixture
def offline(tmp_path, blobs):
    async def run(command, *urls):
        downloads = [Download(url=url, digest=await blobs.put(BODY), size_bytes=len(BODY)) for url in urls]
        await unpack(await stage(await store_tree(Tree(), blobs), downloads, blobs), tmp_path / "w", blobs)
        return sh(
            tmp_path / "w", "-c", WITH_DOWNLOADS + command, PATH=f"{Path(sys.executable).parent}:{os.defpath}"
        )

    return run


@pytest.mark.parametrize(
    "command",
    [
        "python -c \"import urllib.request as u; u.urlretrieve('URL', 'x')\" && cat x",
        "python -c \"import requests; print(requests.get('URL', timeout=5).text, end='')\"",
        "wget -q -P data/raw URL && cat data/raw/data.txt",
        "wget -qO- URL",
        "wget --no-check-certificate --output-document=x URL && cat x",
        "curl -fsSL URL",
        "curl -LO URL && cat data.txt",
        "python -c \"import os; os.system('curl -sLo x URL')\" && cat x",
    ],
)
async def test_an_unchanged_program_names_what_it_wants_and_then_gets_it(offline, server, command):
    url = f"https://127.0.0.1:{server.server_port}/set/data.txt"
    other = f"https://127.0.0.1:{server.server_port}/other"
    refused = await offline(command.replace("URL", url), other)
    assert (refused.returncode != 0, wanted_urls(refused.stderr)) == (True, [url])
    served = await offline(command.replace("URL", url), url)
    assert (served.stdout, served.stderr) == (BODY.decode(), "")
    assert server.asked == []


async def test_a_program_still_reaches_a_server_of_its_own(offline, server):
    result = await offline(f"python -c \"import urllib.request as u; u.urlopen('{server.url}/own')\"")
    assert (result.returncode, server.asked) == (0, ["/own"])


async def test_an_artifact_runs_from_its_pinned_downloads(server, write_folder, tmp_path, blobs):
    download = await fetch(f"{server.url}/data.txt", ALLOWED, blobs)
    code = f"from urllib.request import urlopen\nprint(urlopen('{download.url}').read().decode())"
    blueprint = await blueprint_of(
        write_folder("r", FILES | {"get.py": code}),
        blobs,
        experiments=(replace(EXPERIMENT, command=WITH_DOWNLOADS + "cd src && python get.py"),),
        downloads=(download,),
    )
    await written(blueprint, tmp_path / "a", blobs)
    assert "seed 0: 0.75" in sh(tmp_path / "a", "verify.sh", "--run").stdout
    assert server.asked == ["/data.txt"]
    assert download.digest[7:] in (tmp_path / "a/SHA256SUMS").read_text()


async def test_the_sandbox_serves_a_pinned_download_with_no_network(server, lab):
    download = await fetch(f"{server.url}/data.txt", ALLOWED, lab.blobs)
    tree = await stage(await store_tree(Tree(), lab.blobs), [download], lab.blobs)
    code = f"import urllib.request as u; print(u.urlopen('{download.url}').read()); open('absent.csv')"
    command = f'{WITH_DOWNLOADS}python -c "{code}"; wget {server.url}/more'
    result = await lab.shell(tree, await lab.lock(Environment()), command, timeout_seconds=120)
    assert BODY.strip() in result.output
    assert wanted_urls(result.output.decode()) == [f"{server.url}/more"]
    assert result.trace.missing == ("absent.csv",)
