"""Running a command's work on the engine that suits it, and storing and printing what it found."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from basketry.cli import printing
from basketry.cli.flags import Invocation
from basketry.engine import Engine, choice
from basketry.input import Input
from basketry.options import CatalogOptions, InputOptions
from basketry.pipeline.outcome import Outcome
from basketry.store.target import check_target

T = TypeVar("T")


class Reads(NamedTuple):
    """The baskets that a command will read."""

    paths: list[str]
    options: InputOptions
    catalog: CatalogOptions
    histories: bool = False


def on_engine(
    invocation: Invocation, work: Callable[[Engine], T], reads: Reads | None = None, algorithm: str = "auto"
) -> T:
    """A place that cannot take the output is refused before the work, and a bad input before Spark starts."""
    paths = reads.paths if reads else []

    def check_output(engine: Engine) -> None:
        if invocation.output is not None:
            check_target(engine, invocation.output, invocation.overwrite, paths)

    def check(engine: Engine) -> None:
        # Only Spark may have the credentials for a URI.
        if not any("://" in path for path in [*paths, invocation.output or ""]):
            check_output(engine)
            _ = reads and Input(engine, *reads[:3], histories=reads.histories).source

    def checked(engine: Engine) -> T:
        check_output(engine)
        return work(engine)

    return choice.on_engine(invocation.engine, checked, algorithm, check, invocation.verbose)


def finish(
    invocation: Invocation,
    find: Callable[[Engine], Outcome],
    reads: Reads | None = None,
    algorithm: str = "auto",
    show: Callable[..., None] = printing.show_result,
    rows: int = 10,
) -> None:
    """Find a result, store it if that was asked for, and print its summary and top rows."""

    def work(engine: Engine) -> None:
        outcome = find(engine)
        # Saving may replace the very folder that these rows are read from.
        tops, labels = {name: outcome.top(name, rows) for name in outcome.shown}, outcome.labels
        if invocation.output is not None:
            outcome.save(invocation.output, invocation.overwrite)
        if invocation.json:
            best = {f"top_{name}": rows.to_pylist() for name, rows in tops.items()}
            printing.show_json({**outcome.manifest, "output": invocation.output, **best})
        else:
            show(outcome.manifest, tops, labels, invocation.output)
        outcome.release()

    on_engine(invocation, work, reads, algorithm)
