"""Where work runs: on this process's threads, or on Spark. Everything above speaks only Arrow and NumPy."""

from basketry.engine.base import Cache, Engine, Rows, Stream

__all__ = ["Cache", "Engine", "Rows", "Stream"]
