"""Runs Basketry and its peers in turn, checks that their answers agree, and prints ratios.

BASKETRY_DATA names a folder of public data sets; without it only generated ones are used.
BENCHMARK_TIMEOUT is the seconds that MLlib gets for one workload (default 150).
"""

import argparse
import importlib
import logging
import pkgutil
import subprocess
import sys
import warnings

from bench import sections

SECTIONS = {
    module.name.rpartition(".")[2]: module.name
    for module in pkgutil.walk_packages(sections.__path__, "bench.sections.")
    if not module.ispkg
}

parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
chosen = parser.parse_args().sections or list(SECTIONS)
if unknown := set(chosen) - set(SECTIONS):
    parser.error(f"there is no section {', '.join(unknown)}")
if len(chosen) > 1:
    # Each has a process of its own, so that no JVM or heap is left over from another.
    sys.exit(max(subprocess.run([sys.executable, "-m", "bench", name]).returncode for name in chosen))
warnings.simplefilter("ignore")
logging.getLogger("basketry").setLevel(logging.ERROR)
importlib.import_module(SECTIONS[chosen[0]]).run()
