"""Headless Chromium and Firefox, with their own networking off, and what the tests do with a page."""

import os
import shutil
from contextlib import contextmanager

import pytest

WIDE, NARROW = 1280, 390
HEIGHT = 700
_QUIET_CHROMIUM = ["background-networking", "component-update", "sync", "quic", "gpu"]
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# It runs before the page's own script.
_WATCH = """() => {
  window.faults = [];
  for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
    addEventListener(kind, (event) => faults.push(event.message ?? kind));
  }
}"""


def _installed(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on the PATH")


@contextmanager
def browser(name, downloads):
    """The drivers are named, so that Selenium never looks for one online."""
    webdriver = pytest.importorskip("selenium.webdriver")
    if name == "chromium":
        options, start = webdriver.ChromeOptions(), webdriver.Chrome
        options.binary_location = _installed("chromium", "chromium-browser", "google-chrome")
        service = webdriver.ChromeService(_installed("chromedriver"))
        flags = ["--headless", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += [f"--disable-{feature}" for feature in _QUIET_CHROMIUM]
        for flag in flags + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    else:
        options, start = webdriver.FirefoxOptions(), webdriver.Firefox
        options.binary_location = _installed("firefox-esr", "firefox")
        service = webdriver.FirefoxService(_installed("geckodriver"))
        options.add_argument("--headless")
        saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
        saving["browser.download.alwaysOpenPanel"] = False
        for preference, value in (_QUIET_FIREFOX | saving).items():
            options.set_preference(preference, value)
    options.enable_bidi = True
    with start(options, service) as driver:
        driver.script.add_preload_script(function_declaration=_WATCH)
        yield driver


class Page:
    def __init__(self, driver, address, width):
        self.driver = driver
        self.resize(width)
        self.open(address)

    def open(self, address):
        from selenium.webdriver.support.wait import WebDriverWait

        self.driver.get(address)
        # Firefox may answer while the page before is still there.
        is_open = "document.readyState == 'complete' && arguments[0].includes(location.pathname)"
        WebDriverWait(self.driver, 20, 0.02).until(lambda _: self.run(is_open, address))

    def resize(self, width, height=HEIGHT):
        size = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=size)

    def run(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def each(self, selector, expression):
        """The expression's value for each visible `node` that matches."""
        visible = "[...document.querySelectorAll(arguments[0])].filter((node) => node.checkVisibility())"
        return self.run(f"{visible}.map((node) => {expression})", selector)

    def find(self, selector, text=""):
        return next(node for node, own in self.each(selector, "[node, node.textContent]") if text in own)

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.each(selector, "node.innerText")]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def boxes(self, selector):
        return self.each(selector, "node.getBoundingClientRect().toJSON()")

    def is_on_screen(self, selector):
        box = self.boxes(selector)[0]
        return box["top"] > -1 and box["bottom"] < HEIGHT + 1

    def click(self, selector, text=""):
        self.find(selector, text).click()

    def fill(self, name, value):
        """Set a control at once, as pasting or choosing from a list does."""
        changed = "Object.assign(arguments[0], {value: arguments[1]}).dispatchEvent(new Event('input'))"
        self.run(changed, self.find(f"[name={name}]"), value)

    def value(self, name):
        return self.each(f"[name={name}]", "node.value")[0]

    def press(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    def focused(self):
        return self.run("[document.activeElement.closest('section')?.id, document.activeElement.textContent]")

    def column(self, table, key):
        """The text of its cells, without their notes."""
        own = (
            "[...node.childNodes].filter((part) => part.nodeName != 'SMALL').map((part) => part.textContent)"
        )
        return self.each(f"#{table} td[data-key={key}]", f"{own}.join('')")

    def numbers(self, table, key):
        return [float(text.replace(",", "").rstrip("%")) for text in self.column(table, key)]

    def pairs(self, table="rules", sides=("antecedent", "consequent")):
        return list(zip(*(self.column(table, side) for side in sides), strict=True))

    def status(self, table):
        return self.text(f"#{table} :is([role=status], .left-out)")

    def faults(self):
        """The page's errors and requests, and whether it is wider than the screen."""
        fetched = "performance.getEntriesByType('resource').map(({name}) => name)"
        requests = f"{fetched}.filter((address) => !address.startsWith('data:'))"
        too_wide = "document.documentElement.scrollWidth > innerWidth ? ['too wide'] : []"
        return self.run(f"[...faults, ...{requests}, ...({too_wide})]")
