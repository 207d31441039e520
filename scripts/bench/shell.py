"""Whole commands, as the shell runs them."""

import json
import os
import subprocess
import sys
import time
from typing import Any, NamedTuple

import psutil

from bench.measuring import peak_memory
from bench.workloads import FOLDER

RESULT = FOLDER / "result"


class Ran(NamedTuple):
    status: int
    out: str
    seconds: float
    peaks: dict[str, int]


def run(*command: Any, statuses: tuple[int, ...] = (0,), timeout: float = 900, **variables: str) -> Ran:
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable} | variables
    start = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    with peak_memory(psutil.Process(child.pid), 0.25) as peaks:
        try:
            out, said = child.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            child.terminate()
            raise SystemExit(f"{command} took over {timeout} s.") from None
        seconds = time.perf_counter() - start
    if child.returncode not in statuses:
        raise SystemExit(f"{command} ended with status {child.returncode}:\n{said[-3000:]}")
    return Ran(child.returncode, out, seconds, peaks)


def mine(*arguments: Any, **how: Any) -> Ran:
    return run("basketry", "mine", *arguments, "-o", RESULT, "--overwrite", **how)


def manifest() -> dict[str, Any]:
    return json.loads((RESULT / "manifest.json").read_text())
