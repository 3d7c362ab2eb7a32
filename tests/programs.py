"""The installed command as a real process, and small papers for it to work on."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("reprobridge")
_RECIPE = """\
[[experiment]]
claim = "{claim}"
command = "python score.py {{seed}} {number}"
metric = {{ pattern = 'accuracy: ([0-9.]+)', unit = "fraction" }}
{extra}
"""
_SCORE = """\
import sys
{before}
pairs = [line.split(",") for line in open("answers.csv").read().split()]
hits = [guess == truth for guess, truth in pairs]
print(f"accuracy: {{sum(hits) / len(hits):.4f}}")
{after}
"""


def write_paper(folder, title="A small paper", *, claims=1, value=90.0, before="", after="", extra=""):
    """A repository whose true accuracy is 90%. Returns the options that hand it in."""
    (code := folder / "code").mkdir(parents=True)
    names = [f"c{number}" for number in range(claims)]
    (code / "answers.csv").write_text("".join(f"{n % 3},{n % 3 + (n % 10 == 0)}\n" for n in range(200)))
    (code / "score.py").write_text(_SCORE.format(before=before, after=after))
    recipes = (_RECIPE.format(claim=name, number=n, extra=extra) for n, name in enumerate(names))
    (code / "reproduction.toml").write_text("".join(recipes))
    entries = (f'[[claim]]\nid = "{n}"\nmetric = "accuracy"\nvalue = {value}\nunit = "%"\n' for n in names)
    (folder / "claims.toml").write_text(f'[paper]\ntitle = "{title}"\n' + "".join(entries))
    return ["--repo", code, "--claims", folder / "claims.toml"]


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def eventually(check, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.1)
    return result


class Command:
    """`reprobridge` with one home."""

    def __init__(self, home, **env):
        self.home = home
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
        self.env |= {"REPROBRIDGE_HOME": str(home), **env}

    def __call__(self, *words, status=0, **env):
        done = subprocess.run([PROGRAM, *map(str, words)], env=self.env | env, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *words, **env):
        return json.loads(self(*words, "--json", **env).stdout)

    def verdicts(self, *words):
        return {(c["paper"], c["id"]): c["verdict"] for c in self.json("verdicts", *words)["claims"]}

    def start(self, *words, output, under=(), **env):
        with output.open("ab") as file:
            command = [*under, PROGRAM, *map(str, words)]
            return subprocess.Popen(command, env=self.env | env, stdout=file, stderr=file)

    @contextmanager
    def staying(self, *words, output, **options):
        """A command that works until it is stopped, once it says that it is ready."""
        process = self.start(*words, output=output, **options)
        try:
            eventually(lambda: "Ready" in output.read_text() or process.poll() is not None)
            assert process.poll() is None, output.read_text()
            yield process
        finally:
            process.terminate()
            process.wait()
