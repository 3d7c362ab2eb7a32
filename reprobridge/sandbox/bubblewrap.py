"""The bubblewrap back end: namespaces of its own, the system's programs read-only, and nothing else."""

import shutil
import subprocess
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from reprobridge.sandbox.host import HostBackend
from reprobridge.sandbox.jobs import WORKSPACE, Job, Running

_ISOLATION = ("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# What programs need to start. The rest of /etc may hold secrets.
_CONFIGURATION = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts", "/etc/R", "/sys/devices/system/cpu")
_NETWORK = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/pki/ca-trust")
_OWN_FILES = {
    "passwd": "sandbox:x:1000:1000::/tmp/home:/bin/sh\n",
    "group": "sandbox:x:1000:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
}
# When the machine runs out of memory between two looks at the job, the kernel ends the job first.
_PRELUDE = 'echo 1000 >/proc/self/oom_score_adj; ulimit -c 0; exec "$@" </dev/null'


def _system_arguments() -> list[str]:
    arguments = [*_ISOLATION, "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"]
    for path in map(Path, _SYSTEM):
        link = path.is_symlink()
        arguments += ["--symlink", str(path.readlink())] if link else ["--ro-bind-try", str(path)]
        arguments.append(str(path))
    for name in _CONFIGURATION:
        arguments += ["--ro-bind-try", name, name]
    return [*arguments, "--proc", "/proc", "--dev", "/dev"]


def bubblewrap_problem() -> str | None:
    """Why bubblewrap cannot be used here, if it cannot."""
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed"
    trial = subprocess.run(
        [program, *_system_arguments(), "/bin/sh", "-c", ":"], capture_output=True, text=True
    )
    return f"bubblewrap cannot start ({trial.stderr.strip()})" if trial.returncode else None


class Bubblewrap(HostBackend):
    name = "bubblewrap"

    def start(self, job: Job) -> AbstractAsyncContextManager[Running]:
        arguments = [shutil.which("bwrap") or "bwrap", *_system_arguments()]
        for name, content in _OWN_FILES.items():
            if not (job.network and f"/etc/{name}" in _NETWORK):
                (job.scratch / name).write_text(content)
                arguments += ["--ro-bind", str(job.scratch / name), f"/etc/{name}"]
        if job.network:
            arguments.append("--share-net")
            for name in _NETWORK:
                arguments += ["--ro-bind-try", name, name]
        for device in Path("/dev").glob("nvidia*") if job.gpu else ():
            arguments += ["--dev-bind", str(device), str(device)]
        for mount in job.all_mounts:
            arguments += ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]
        # Every place that can be written lies in the scratch folder, where it counts as disk use.
        arguments += [
            "--bind",
            str(job.scratch / "shm"),
            "/dev/shm",
            "--remount-ro",
            "/dev",
            "--remount-ro",
            "/",
        ]
        # An experiment's variables, such as LD_PRELOAD, must not act on bubblewrap itself.
        for name, value in job.all_env.items():
            arguments += ["--setenv", name, value]
        return self.spawn(
            job, [*arguments, "--chdir", WORKSPACE, "/bin/sh", "-c", _PRELUDE, "sh", *job.arguments], {}
        )
