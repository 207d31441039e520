"""How and where a command runs. None of this changes an exact answer."""

from dataclasses import dataclass
from fractions import Fraction

from basketry.errors import InputError
from basketry.options.declaring import Options, option
from basketry.options.parsers import one_of, positive_share, setting, size, switch, text, whole

ALGORITHMS = ("auto", "son", "apriori", "pcy", "toivonen", "projection", "sample", "naive")


@dataclass(frozen=True)
class Tuning(Options):
    """How it runs"""

    algorithm: str = option("auto", one_of(*ALGORITHMS), "NAME", ", ".join(ALGORITHMS) + ".")
    chunks: int | None = option(None, whole(), "N", "The chunks that SON starts with.")
    pair_table: str = option(
        "auto", one_of("auto", "triangular", "triples"), "TABLE", "auto, triangular or triples."
    )
    buckets: int | None = option(None, whole(), "N", "PCY's hash buckets.")
    sample_fraction: Fraction | None = option(None, positive_share, "SHARE", "The share to sample.")
    lowering: Fraction | None = option(None, positive_share, "SHARE", "Lowers the sample's threshold.")
    attempts: int = option(2, whole(), "N", "Toivonen's samples before it completes from the border.")
    seed: int = option(0, whole(0), "N", "The seed of the samples.")
    no_verify: bool = option(False, switch, "", "With --algorithm sample: estimate the counts.")
    max_results: int = option(50_000_000, whole(), "N", "Stop past this many rows. Default 50 million.")
    min_results: int | None = option(None, whole(0), "N", "Stop, keeping the earlier result, on fewer rows.")

    def check(self) -> None:
        if self.no_verify and self.algorithm != "sample":
            raise InputError("--no-verify goes only with --algorithm sample.")
        if self.chunks and self.chunks > 100_000:
            raise InputError(f"--chunks {self.chunks}: the limit is 100,000.")


@dataclass(frozen=True)
class EngineOptions(Options):
    """Where it runs"""

    engine: str = option("auto", one_of("auto", "embedded", "spark"), "NAME", "auto, embedded or spark.")
    memory: int | None = option(None, size(2**16), "SIZE", "For the embedded engine. Default: half of all.")
    threads: int | None = option(None, whole(), "N", "For the embedded engine. Default: one for each core.")
    task_memory: int | None = option(None, size(16), "SIZE", "What one task may use. On Spark, default 512m.")
    master: str | None = option(None, text, "URL", "Spark's master. Default local[*], on loopback.")
    remote: str | None = option(None, text, "URL", "A Spark Connect server.")
    conf: tuple[str, ...] = option((), setting, "KEY=VALUE", "A Spark setting.")

    def check(self) -> None:
        if self.master and self.remote:
            raise InputError("Give --master or --remote, not both.")
        if self.engine == "embedded" and (self.master or self.remote or self.conf):
            raise InputError("--master, --remote and --conf are for Spark. Drop them, or --engine embedded.")
