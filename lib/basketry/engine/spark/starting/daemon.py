"""The process that forks the Python workers of a local Spark that we started.

It imports once what each worker would otherwise import for itself.
"""

import sys

if __name__ == "__main__":
    # Spark puts a zipped PySpark first, and that is compiled anew in every process. Ours is the same one.
    sys.path = [entry for entry in sys.path if not entry.endswith(("pyspark.zip", "-src.zip", ".jar"))]

    import pandas  # noqa: F401
    from pyspark import daemon

    import basketry.core.rules.maker
    import basketry.engine.spark.stream  # noqa: F401

    daemon.manager()
