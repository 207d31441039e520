"""Every option, defined once for the CLI, TOML files and Python."""

from basketry.options.catalog import CatalogOptions, TimedOptions
from basketry.options.commands.serving import Ranking
from basketry.options.declaring import Options, as_flags, flag, plain_values, split_options
from basketry.options.input import LAYOUTS, InputOptions
from basketry.options.parsers import UNLIMITED
from basketry.options.request import Request
from basketry.options.running import ALGORITHMS, EngineOptions, Tuning
from basketry.options.search import KINDS, RULE_OPTIONS, RuleFilter, Search

__all__ = [
    "ALGORITHMS",
    "KINDS",
    "LAYOUTS",
    "RULE_OPTIONS",
    "UNLIMITED",
    "CatalogOptions",
    "EngineOptions",
    "InputOptions",
    "Options",
    "Ranking",
    "Request",
    "RuleFilter",
    "Search",
    "TimedOptions",
    "Tuning",
    "as_flags",
    "flag",
    "plain_values",
    "split_options",
]
