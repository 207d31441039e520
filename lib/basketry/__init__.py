"""Exact frequent itemsets and association rules, on Apache Spark or on one machine."""

import importlib
from typing import TYPE_CHECKING, Any

from basketry.errors import BasketryError, InputError, LimitError

if TYPE_CHECKING:
    from basketry.api import (
        Result,
        baskets,
        bundles,
        companions,
        compare,
        evaluate,
        export,
        inspect,
        load,
        mine,
        recommend,
        report,
        rules,
        sequences,
        substitutes,
    )
    from basketry.pipeline.serving.recommender import Recommender

__version__ = "0.3.0"
__all__ = [
    "BasketryError",
    "InputError",
    "LimitError",
    "Recommender",
    "Result",
    "baskets",
    "bundles",
    "companions",
    "compare",
    "evaluate",
    "export",
    "inspect",
    "load",
    "mine",
    "recommend",
    "report",
    "rules",
    "sequences",
    "substitutes",
]


def __getattr__(name: str) -> Any:
    # Executors and `basketry.local` import this file too, and must not pay for PySpark.
    if name == "Recommender":
        return importlib.import_module("basketry.pipeline.serving.recommender").Recommender
    if name in __all__:
        return getattr(importlib.import_module("basketry.api"), name)
    if name in ("local", "ml"):
        return importlib.import_module(f"basketry.{name}")
    raise AttributeError(f"module 'basketry' has no attribute {name!r}")
