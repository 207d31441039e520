"""Pythons with chosen packages, and commands that cannot outlive their test."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent.parent
GROCERIES = ROOT / "docs" / "example" / "groceries.csv"
# Not even root can make a folder below a device.
NO_HOME = "/dev/null/home"


def environment(**added):
    """This process's variables, without those that another test's Spark session has left."""
    left = ("SPARK_", "PYSPARK_", "PYTHONPATH", "PYTEST_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(left)}
    return kept | {"BASKETRY_VENV": sys.prefix} | {name: str(value) for name, value in added.items()}


@contextmanager
def running(command, log, env=None, cwd=ROOT):
    """A command in a process group of its own, as a terminal would start it."""
    with open(log, "w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=env or environment(),
            cwd=cwd,
            start_new_session=True,
            # A shell makes its background jobs ignore Ctrl-C, and children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run(command, log, env=None, cwd=ROOT, status=0):
    """What a command printed. It must end with `status`."""
    with running(command, log, env, cwd) as process:
        process.wait(600)
    said = Path(log).read_text()
    assert process.returncode == status, said[-8000:]
    return said


def wait_until(condition, process, log):
    deadline = time.monotonic() + 180
    while not condition():
        assert process.poll() is None, Path(log).read_text()
        assert time.monotonic() < deadline, Path(log).read_text()
        time.sleep(0.1)


def installed():
    return {_normal(each.name) for each in metadata.distributions()}


def python_with(folder, packages):
    """A new Python that can import only these of our own installed packages."""
    venv.create(folder, symlinks=True)
    # The links lie outside the new environment, so pip never removes anything through them.
    borrowed = folder.with_name(folder.name + "-borrowed")
    borrowed.mkdir()
    for package in map(metadata.distribution, packages):
        for top in {file.parts[0] for file in package.files or ()} - {"..", "__pycache__"}:
            with suppress(FileExistsError):
                (borrowed / top).symlink_to(package.locate_file(top))
    site = sysconfig.get_path("purelib", vars={"base": folder})
    Path(site, "borrowed.pth").write_text(f"{borrowed}\n")
    return folder / "bin" / "python"


def listening(processes):
    """The addresses at which these processes accept connections."""
    return {
        connection.laddr.ip.removeprefix("::ffff:")
        for process in processes
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }


def daemons(state, pattern="*"):
    """The processes that scripts/cluster recorded."""
    return [psutil.Process(int(file.read_text())) for file in sorted(Path(state).glob(f"{pattern}.pid"))]


def executors(state):
    return [
        child
        for worker in daemons(state, "worker-*")
        for child in worker.children()
        if child.name() == "java"
    ]


def _normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()
