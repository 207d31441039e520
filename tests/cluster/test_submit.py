"""What the ways of starting Spark hand to it, and take from it."""

import sys

import pytest

from cluster.rigs import GROCERIES, ROOT, environment, run

# As Spark's LoggingPodStatusWatcherImpl describes a container that has ended.
CONTAINER = (
    "\t container name: {}\n\t container state: terminated\n\t exit code: {}\n\t termination reason: Error\n"
)


@pytest.mark.parametrize(
    ("containers", "own", "status"),
    [
        ({"spark-kubernetes-driver": 0}, 0, 0),
        ({"spark-kubernetes-driver": 3}, 0, 3),
        ({"proxy": 143, "spark-kubernetes-driver": 0, "tracer": 137}, 0, 0),
        ({"from-a-template": 2, "proxy": 0}, 0, 2),
        ({}, 0, 1),
        ({}, 101, 1),
    ],
)
def test_a_job_on_kubernetes_ends_with_its_driver_s_status(tmp_path, containers, own, status):
    said = "Container final statuses:\n\n" + "".join(CONTAINER.format(*each) for each in containers.items())
    (stand_in := tmp_path / "bin" / "spark-submit").parent.mkdir()
    stand_in.write_text(f"#!/bin/sh\necho '{said}' >&2\nexit {own}\n")
    stand_in.chmod(0o755)
    (tmp_path / "environment.tar.gz").touch()
    command = [ROOT / "scripts" / "submit", "--properties-file", "conf/kubernetes.properties", "jobs/mine.py"]
    env = environment(SPARK_HOME=tmp_path, BASKETRY_DIST=tmp_path)
    assert said in run(command, tmp_path / "log", env, status=status)


@pytest.mark.slow
def test_the_site_s_java_options_are_kept(tmp_path):
    options = f"-XX:+UseSerialGC -Xlog:gc:file={tmp_path}/gc.log"
    (tmp_path / "spark-defaults.conf").write_text(f"spark.driver.extraJavaOptions {options}\n")
    command = [
        sys.executable,
        "-m",
        "basketry",
        "mine",
        GROCERIES,
        "--min-count",
        900,
        "--master",
        "local[1]",
    ]
    said = run(command, tmp_path / "log", environment(SPARK_CONF_DIR=tmp_path))
    assert "Using Serial" in (tmp_path / "gc.log").read_text()
    assert "WARN" not in said
