"""The `basketry` command."""

import gc
import os
import shlex
import sys
from collections.abc import Sequence
from typing import NoReturn

import rich_click as click

from basketry.cli.commands import basketry
from basketry.cli.progress import report_failure, showing_progress
from basketry.cli.start_up import prepare_process
from basketry.errors import BasketryError, InputError
from basketry.interrupts import interruptible, stop
from basketry.options import as_flags


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    prepare_process(arguments)
    status = run(arguments)
    # The interpreter would walk every object once more as it ends.
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    verbose = "--verbose" in arguments
    stop.reset()
    try:
        with interruptible(), showing_progress():
            return basketry.main(list(arguments), "basketry", standalone_mode=False) or 0
    except click.UsageError as error:
        help_hint = f"\nSee `{error.ctx.command_path} --help`." if error.ctx else ""
        report_failure(error.format_message() + help_hint, verbose)
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        written = (
            f"{stop.written} was already written, and is whole" if stop.written else "Nothing was written"
        )
        report_failure(f"Interrupted. {written}.", verbose)
        return 128 + stop.signal
    except InputError as error:
        tries = (shlex.join(as_flags(dict(options))) for options in error.tries)
        report_failure("\nTry: ".join([error.message, *tries]), verbose)
        return error.status
    except BasketryError as error:
        report_failure(str(error), verbose)
        return error.status
    except BrokenPipeError:
        # The reader of a pipe, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        lines = [
            line for line in str(error).splitlines() if line.strip() and not line.startswith(("\t", "  "))
        ]
        hint = [] if verbose else ["--verbose shows the traceback."]
        report_failure(
            "\n".join([f"{type(error).__name__}:", *(line[:500] for line in lines[:6]), *hint]), verbose
        )
        return 1
