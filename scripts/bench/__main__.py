"""Runs Basketry and its peers in turn, checks that their answers agree, and prints ratios.

BASKETRY_DATA names a folder of public data sets; without it only generated ones are used.
BENCHMARK_TIMEOUT is the seconds that MLlib gets for one workload (default 300).
"""

import argparse
import importlib
import logging
import subprocess
import sys
import warnings

# Those that start commands of their own come first, before this process has a JVM.
SECTIONS = {
    "in_memory": "in_memory",
    "startup": "commands",
    "memory": "commands",
    "cores": "at_scale",
    "itemsets": "against_mllib",
    "rules": "against_mllib",
    "algorithms": "against_mllib",
    "scale": "at_scale",
    "features": "interfaces",
    "chart": "chart",
}

parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
chosen = parser.parse_args().sections or list(SECTIONS)
if unknown := set(chosen) - SECTIONS.keys():
    parser.error(f"there is no section {', '.join(unknown)}")
warnings.simplefilter("ignore")
logging.getLogger("basketry").setLevel(logging.ERROR)
for section, module in SECTIONS.items():
    if section == "in_memory" and section in chosen and len(chosen) > 1:
        # What its lists leave on the heap would count as Basketry's memory in later sections.
        subprocess.run([sys.executable, "-m", "bench", section], check=True)
    elif section in chosen:
        getattr(importlib.import_module(f"bench.{module}"), section)()
