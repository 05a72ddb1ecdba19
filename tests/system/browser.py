"""Headless Chromium, driven as a person would."""
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import ElementNotInteractableException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from harness import TIMEOUT

QUIET = "no-first-run disable-quic disable-background-networking disable-component-update disable-sync"


class Browser:
    def __init__(self, folder):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = f"headless disable-gpu disable-dev-shm-usage window-size=1280,900 {QUIET}".split()
        flags += [f"user-data-dir={folder}/profile", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        for flag in flags + (["no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(f"--{flag}")
        options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
        self.folder, self.driver = folder, webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )

    def until(self, condition):
        passing = (StaleElementReferenceException, ElementNotInteractableException)
        return WebDriverWait(self.driver, TIMEOUT, 0.05, passing).until(lambda _: condition())

    def find(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector))

    def see(self, text, within="body"):
        self.until(lambda: text in self.driver.find_element(By.CSS_SELECTOR, within).text)

    def press(self, label, within=""):
        path = f"{within}//*[self::a or self::button][normalize-space()='{label}']"
        self.until(lambda: self.driver.find_element(By.XPATH, path).click() or True)

    def type(self, name, text):
        self.find(f"[name={name}]").clear()
        self.find(f"[name={name}]").send_keys(text)

    def errors(self):
        """Of scripts, and of anything that the page was not allowed to load."""
        return [entry for entry in self.driver.get_log("browser") if entry["source"] != "network"]
