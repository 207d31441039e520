"""Exact frequent itemsets and association rules on Apache Spark."""

import importlib
from typing import TYPE_CHECKING, Any

from basketry.errors import BasketryError, InputError, LimitError

if TYPE_CHECKING:
    from basketry.pipeline.load import load
    from basketry.pipeline.mine import mine
    from basketry.pipeline.recommend import recommend
    from basketry.pipeline.result import Result

__version__ = "0.1.0"
__all__ = ["BasketryError", "InputError", "LimitError", "Result", "load", "mine", "recommend"]

_HOMES = {"load": "loading", "mine": "mining", "recommend": "recommending", "Result": "result"}


def __getattr__(name: str) -> Any:
    # Executors and `basketry.local` import this file too, and must not pay for the Spark API.
    if name in _HOMES:
        return getattr(importlib.import_module(f"basketry.api.{_HOMES[name]}"), name)
    if name in ("local", "ml"):
        return importlib.import_module(f"basketry.{name}")
    raise AttributeError(f"module 'basketry' has no attribute {name!r}")
