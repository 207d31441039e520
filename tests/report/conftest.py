"""Pages in real browsers. A test that opens one also fails on an error in it, or on a network request."""

import csv
import time
from contextlib import ExitStack

import pytest

from report.browsers import NARROW, WIDE, Page, browser

# Each test runs in both browsers and at both widths. Those about layout take all four combinations.
_USUAL = [("chromium", NARROW), ("firefox", WIDE)]
_OTHERS = [("chromium", WIDE), ("firefox", NARROW)]


def pytest_generate_tests(metafunc):
    if "visit" in metafunc.fixturenames:
        screens = _USUAL + _OTHERS * ("every_screen" in metafunc.fixturenames)
        together = pytest.mark.xdist_group("browsers")
        cases = [pytest.param(each, id="{}-{}".format(*each), marks=together) for each in screens]
        metafunc.parametrize("screen", cases)


@pytest.fixture
def every_screen():
    """A test that names this runs at both widths in each browser."""


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def driver_of(downloads):
    drivers = {}
    with ExitStack() as stack:
        yield (
            lambda name: (
                drivers.get(name) or drivers.setdefault(name, stack.enter_context(browser(name, downloads)))
            )
        )


@pytest.fixture
def visit(driver_of, screen, tmp_path):
    pages = []

    def opened(result, view="", **options):
        assert not pages or pages[-1].faults() == []
        result.report(file := tmp_path / f"{len(pages)}.html", **options)
        pages.append(Page(driver_of(screen[0]), file.as_uri() + view, screen[1]))
        return pages[-1]

    yield opened
    assert not pages or pages[-1].faults() == []


@pytest.fixture
def saved(downloads):
    """Clicks a table's "Download", and gives the file's name and rows."""

    def download(page, table):
        page.click(f"#{table} .save")
        deadline = time.monotonic() + 20
        while not (files := [each for each in downloads.glob("*.csv") if each.stat().st_size]):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        with files[0].open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        files[0].unlink()
        return files[0].name, rows

    return download
