"""Starting Spark for the command line, and asking any session about itself.

Executors import this file too, so the packages that only a launch needs are imported where they are used.
"""

import os
import re
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Any

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from basketry.engine.machine import missing_java, site_settings, submitted, usable_cores, usable_memory
from basketry.engine.spark.starting.sizing import cores_to_come, overhead_to_ask
from basketry.errors import InputError
from basketry.options import EngineOptions

LOOPBACK = "127.0.0.1"
_JAVA_VARIABLES = ("SPARK_SUBMIT_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")
_PIP_SPARK = Path(pyspark.__file__).parent
_parallelism: "weakref.WeakKeyDictionary[SparkSession, int]" = weakref.WeakKeyDictionary()


def start(options: EngineOptions, verbose: bool = False) -> SparkSession:
    """Connect as asked. By default that starts `local[*]` on loopback."""
    settings = dict(setting.split("=", 1) for setting in options.conf)
    builder = SparkSession.builder
    if remote := options.remote or (not options.master and os.environ.get("SPARK_REMOTE")):
        builder = builder.remote(remote)
    elif not submitted():
        if advice := missing_java():
            raise InputError(advice)
        master = options.master or settings.get("spark.master", "local[*]")
        settings = {"spark.master": master, **_launch_settings(master, verbose), **settings}
        _launch(settings, options.task_memory, verbose)
    elif options.master:
        raise InputError("Under spark-submit, give --master to spark-submit itself, before the job's file.")
    else:
        settings |= _overhead(settings, options.task_memory)
    for key, value in settings.items():
        builder = builder.config(key, value)
    return builder.getOrCreate()


def is_classic(spark: SparkSession) -> bool:
    """Whether the session has a JVM of its own, unlike a Spark Connect client."""
    return "connect" not in type(spark).__module__


def is_local(spark: SparkSession) -> bool:
    return is_classic(spark) and _is_local_master(str(spark.sparkContext.master))


def parallelism(spark: SparkSession) -> int:
    """How many tasks can run at once, also on the executors that are still to come."""
    return max(present_cores(spark), 0 if is_local(spark) else cores_to_come(spark.conf.get))


def present_cores(spark: SparkSession) -> int:
    if is_classic(spark):
        return spark.sparkContext.defaultParallelism
    # Connect does not say, but it cuts a range into that many partitions.
    if spark not in _parallelism:
        partitions = spark.range(100_000).select(F.spark_partition_id().alias("partition"))
        _parallelism[spark] = partitions.agg(F.max("partition")).collect()[0][0] + 1
    return _parallelism[spark]


def _is_local_master(master: str) -> bool:
    return re.fullmatch(r"local(\[.*\])?", master) is not None


def _launch(settings: dict[str, str], task_memory: int | None, verbose: bool) -> None:
    """Start the JVM. What it and its workers print is shown only if it fails to start."""
    import findspark

    if SparkContext._active_spark_context:
        return
    # findspark alone would prefer a system Spark to the one that pip installed.
    home = os.environ.get("SPARK_HOME") or str(_PIP_SPARK)
    if not Path(home, "bin", "spark-submit").exists():
        raise InputError(f"There is no Spark in {home}. Correct SPARK_HOME, or unset it.")
    findspark.init(home, settings.get("spark.pyspark.python") or os.environ.get("PYSPARK_PYTHON", "python3"))
    conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
    with tempfile.TemporaryFile() as output:
        try:
            streams = {} if verbose else {"stdout": output, "stderr": output}
            gateway = SparkContext._gateway or launch_gateway(conf, streams)
            conf.setAll(list(_overhead(settings, task_memory, gateway).items()))
            SparkContext(conf=conf, gateway=gateway)
        except Exception as error:
            output.seek(0)
            said = output.read().decode(errors="replace").splitlines() + str(error).splitlines()
            causes = [
                line for line in said if line.strip() and not line.lstrip().startswith(("at ", "WARNING"))
            ]
            raise InputError(
                "\n  ".join(["Spark did not start. It needs Java 17 or later.", *causes[:6]])
            ) from error


def _overhead(settings: dict[str, str], task_memory: int | None, gateway: Any = None) -> dict[str, str]:
    """The executors' overhead can be set until the context starts. The JVM knows the site's settings."""
    SparkContext._ensure_initialized(gateway=gateway)
    return overhead_to_ask((dict(SparkConf().getAll()) | settings).get, task_memory)


def _launch_settings(master: str, verbose: bool) -> dict[str, str]:
    """Settings for a JVM that we start. Also sets the variables that it reads as it starts."""
    if not verbose:
        # As a setting, this would replace the site's own Java options.
        quiet = f"-Dlog4j2.configurationFile={Path(__file__).with_name('quiet.properties').as_uri()}"
        os.environ["SPARK_SUBMIT_OPTS"] = f"{quiet} {os.environ.get('SPARK_SUBMIT_OPTS', '')}"
    settings = {"spark.app.name": "basketry", "spark.ui.showConsoleProgress": "false"}
    if _is_local_master(master) or master.startswith((f"spark://{LOOPBACK}:", "spark://localhost:")):
        os.environ["SPARK_LOCAL_IP"] = LOOPBACK
        settings |= {"spark.driver.bindAddress": LOOPBACK, "spark.driver.host": LOOPBACK}
    if not _is_local_master(master):
        return settings
    os.environ["PYSPARK_PYTHON"] = sys.executable
    if Path(os.environ.get("SPARK_HOME") or _PIP_SPARK) == _PIP_SPARK:
        settings["spark.python.daemon.module"] = "basketry.engine.spark.starting.daemon"
    # The rest of the memory is for the Python workers, which do the mining.
    heap = min(max(usable_memory() // 4, 2**30), 31 * 2**30)
    settings |= {
        "spark.driver.memory": f"{heap // 2**20}m",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(usable_cores()),
    }
    # Java refuses to start with two collectors, so a site that has options of its own chooses.
    has_options = any(re.fullmatch(r"spark\.driver\.\w+JavaOptions", name) for name in site_settings())
    if not has_options and not any("GC" in os.environ.get(name, "") for name in _JAVA_VARIABLES):
        settings["spark.driver.extraJavaOptions"] = "-XX:+UseParallelGC"
    return settings
