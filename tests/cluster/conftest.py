import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from cluster.rigs import NO_HOME, ROOT, daemons, environment, python_with, run


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run([ROOT / "scripts" / "package"], folder / "package.log", environment(BASKETRY_DIST=folder))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A standalone cluster whose own Python has no packages, and which has no home."""
    state = tmp_path_factory.mktemp("cluster")
    bare = python_with(state / "bare", [])
    env = environment(BASKETRY_CLUSTER=state, HOME=NO_HOME, PATH=f"{bare.parent}:{os.environ['PATH']}")
    for cache in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        env.pop(cache, None)
    script = ROOT / "scripts" / "cluster"
    try:
        url = run([script, "start"], state / "start.log", env).strip()
        started = daemons(state)
        client = {"SPARK_CONF_DIR": state}
        yield SimpleNamespace(url=url, state=Path(state), python=bare, env=env, client=client)
    finally:
        run([script, "stop"], state / "stop.log", env)
    assert [each for each in started if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
