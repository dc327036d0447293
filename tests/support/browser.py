"""Headless Chromium, and a console to point it at."""

import json
import os
import shutil
import signal
from contextlib import contextmanager
from functools import partial
from typing import Any, Iterator

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from tests.support.postgres import free_port
from tests.support.service import eventually
from tests.support.site import Installation


class Browser:
    def __init__(self) -> None:
        options: Any = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or ""
        for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                     "disable-background-networking", "disable-component-update",
                     "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     "window-size=1280,900", *["no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(f"--{flag}")
        self.driver: Any = webdriver.Chrome(options=options, service=Service("chromedriver"))

    def open(self, url: str) -> None:
        self.driver.get(url)
        self.find("h1")

    def find(self, selector: str) -> Any:
        """Once the page has caught up with the last change."""
        script = "return !document.querySelector('[aria-busy]') && document.querySelector(%s)"
        return eventually(partial(self.driver.execute_script, script % "arguments[0]", selector))

    def by_id(self, id: str) -> Any:
        return self.find(f"[id={json.dumps(id)}]")

    def click(self, id: str) -> None:
        self.click_on(f"[id={json.dumps(id)}]")

    def click_on(self, selector: str) -> None:
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})",
                                   self.find(selector))
        self.find(selector).click()

    def choose(self, id: str, text: str) -> None:
        next(option for option in self.by_id(id).find_elements("tag name", "option")
             if option.text == text).click()

    def follow(self, text: str) -> None:
        self.open(self.driver.find_element("link text", text).get_attribute("href"))

    def press(self, *keys: str) -> None:
        self.find("main")
        self.driver.switch_to.active_element.send_keys(*keys)

    @property
    def text(self) -> str:
        return str(self.driver.execute_script("return document.body.innerText"))

    def shows(self, *words: str) -> None:
        eventually(lambda: all(each in self.text for each in words), 20, lambda: self.text)

    def in_view(self, selector: str) -> bool:
        script = """const {top} = arguments[0].getBoundingClientRect();
                    return top >= 0 && top < innerHeight"""
        return bool(self.driver.execute_script(script, self.find(selector)))

    def cells(self, selector: str) -> list[list[str]]:
        """Of the rows of a table."""
        script = """return [...arguments[0].tBodies[0].rows].map(
                        row => [...row.cells].map(cell => cell.innerText.trim()))"""
        return list(self.driver.execute_script(script, self.find(selector)))

    @contextmanager
    def hurried(self) -> Iterator[None]:
        """Pages that are opened meanwhile refresh fifty times as often."""
        added = self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {
            "source": "{const slow = setInterval; setInterval = (f, ms) => slow(f, ms / 50)}"})
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", added)

    @contextmanager
    def narrow(self) -> Iterator[None]:
        self.driver.set_window_size(420, 600)
        try:
            yield
        finally:
            self.driver.set_window_size(1280, 900)

    def complaints(self) -> list[str]:
        """Errors in scripts and breaches of the content security policy."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network" and "beforeunload" not in entry["message"]]


@contextmanager
def console(installation: Installation, *options: str) -> Iterator[str]:
    """Serves the pages, and gives the sign-in link."""
    process = installation.start("console", "--listen", f"127.0.0.1:{free_port()}", *options)
    assert process.stdout
    try:
        yield process.stdout.readline().strip()
    finally:
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 0 and "Sanitizer" not in said and "runtime error" not in said, said


def beside(link: str, path: str) -> str:
    return link.split("/sign-in")[0] + path


@contextmanager
def page(browser: Browser, installation: Installation, path: str = "/") -> Iterator[str]:
    """Signs in and opens a page. Gives the address of the overview, without its slash."""
    with console(installation) as link:
        browser.open(link)
        if path != "/":
            browser.open(beside(link, path))
        yield beside(link, "")
