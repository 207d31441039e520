"""How many cores and how much memory a run plans for, on one machine and on a cluster."""

import os

import pytest

from basketry import InputError
from basketry.engine import machine
from basketry.engine.spark.starting import sizing

MIB = 2**20


def settings(master="yarn", **named):
    return ({"spark.master": master} | {f"spark.{k.replace('_', '.')}": v for k, v in named.items()}).get


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"pod/job/cpu.max": "max 100000"}, 64),
        ({"pod/job/cpu.max": "max 100000", "pod/cpu.max": "250000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, cores):
    for name, content in (files | {"own": "0::/pod/job"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(machine, "_CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert machine.usable_cores.__wrapped__() == cores


@pytest.mark.parametrize(
    ("given", "cores"),
    [
        ({"enabled": "false"}, 0),
        ({"enabled": "true", "maxExecutors": "32"}, 128),
        ({"enabled": "true"}, 200),
        ({"enabled": "true", "maxExecutors": "10000"}, 200),
        ({"enabled": "true", "minExecutors": "100", "maxExecutors": "10000"}, 400),
    ],
)
def test_a_plan_counts_the_executors_that_dynamic_allocation_will_bring(given, cores):
    dynamic = {f"dynamicAllocation_{name}": value for name, value in given.items()}
    assert sizing.cores_to_come(settings(executor_cores="4", **dynamic)) == cores


def test_a_job_asks_for_the_overhead_that_its_tasks_need_unless_one_is_set():
    assert sizing.overhead_to_ask(settings(executor_cores="4"), None) == {sizing.OVERHEAD: "5120m"}
    assert sizing.overhead_to_ask(settings("k8s://x", executor_memory="10g"), None) == {
        sizing.OVERHEAD: "4096m"
    }
    assert sizing.overhead_to_ask(settings(executor_memoryOverhead="3g"), None) == {}
    assert sizing.overhead_to_ask(settings("local[2]"), None) == {}


def test_tasks_are_fitted_to_the_overhead_or_refused_with_the_setting():
    assert (
        sizing.fitted_task_memory(settings(executor_cores="4", executor_memoryOverhead="5g"), None)
        == 512 * MIB
    )
    assert (
        sizing.fitted_task_memory(settings(executor_cores="4", executor_memoryOverhead="2432"), None)
        == 256 * MIB
    )
    assert sizing.fitted_task_memory(settings("spark://x", executor_cores="4"), None) == 512 * MIB
    with pytest.raises(InputError, match="memoryOverhead=5120m"):
        sizing.fitted_task_memory(settings(executor_cores="4", executor_memory="4g"), None)
    with pytest.raises(InputError, match="memoryOverhead=5120m"):
        sizing.fitted_task_memory(settings(executor_memoryOverhead="3g"), 2048 * MIB)
