"""Runs many jobs on one set of executors: application.py PLAN REPORT

The plan maps a name to a job's file and arguments. In the jobs of `KILLED_IN`, an executor is killed.
"""

import io
import json
import logging
import os
import runpy
import sys
import threading
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import psutil
import rigs
from pyspark.sql import SparkSession

# The pass of each job.
KILLED_IN = {"killed": "Pass 3", "killed-sequences": "Count sequences of 3"}


class Killer(logging.Handler):
    """Kills an executor once both are running tasks of the current job's pass."""

    def emit(self, record):
        if hasattr(record, "started") and record.started.name == KILLED_IN[name]:
            threading.Thread(target=self.kill, daemon=True).start()

    def kill(self):
        victim = rigs.executors(os.environ["BASKETRY_CLUSTER"])[0]
        while sum(tracker.getStageInfo(stage).numActiveTasks for stage in tracker.getActiveStageIds()) < 2:
            time.sleep(0.005)
        victim.kill()


def run_job(job, *arguments):
    sys.argv, said = [job, *arguments], io.StringIO()
    with redirect_stdout(said), redirect_stderr(said):
        try:
            runpy.run_path(job, run_name="__main__")
        except SystemExit as end:
            return {"status": end.code, "said": said.getvalue()}
    raise AssertionError(f"{job} gave no exit status")


def executor_facts(_):
    import basketry
    from basketry.core.jit import COMPILED
    from basketry.core.kernel_cache import cache_folder

    kernels = len(list(cache_folder().glob("basketry.*"))) if cache_folder() else 0
    return {"home": os.environ["HOME"], "source": basketry.__file__, "compiled": COMPILED, "kernels": kernels}


plan_file, report_file = map(Path, sys.argv[1:])
plan, report = json.loads(plan_file.read_text()), {}
spark = SparkSession.builder.getOrCreate()
tracker, killer = spark.sparkContext.statusTracker(), Killer()
for name, command in plan.items():
    if name == "killed":
        report["executors"] = spark.sparkContext.parallelize([0, 1], 2).map(executor_facts).collect()
        ours = [psutil.Process().parent(), *rigs.executors(os.environ["BASKETRY_CLUSTER"])]
        report["listening"] = sorted(rigs.listening(ours))
    if name in KILLED_IN:
        logging.getLogger("basketry").addHandler(killer)
    report[name] = run_job(*command)
    logging.getLogger("basketry").removeHandler(killer)
report_file.write_text(json.dumps(report))
spark.stop()
