"""The web console, in a real browser."""
import pytest

from browser import Browser
from harness import kill, until

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def browser(own, tmp_path):
    opened = Browser(tmp_path)
    try:
        opened.driver.get(own.ok("nightjar web").strip())
        opened.see("Slots in use")
        yield opened
        assert opened.errors() == []
    finally:
        opened.driver.quit()


def test_a_user_submits_watches_a_job_end_reads_its_log_and_tries_a_policy(own, browser):
    gate = own.gate()
    browser.press("Jobs"), browser.see("No jobs yet"), browser.press("Submit a job")
    browser.type("script", f"echo '{MARKUP}'; {gate.script}; echo later; {gate.script}; echo last")
    browser.type("options", "-q nowhere.q"), browser.press("Submit"), browser.see("nowhere.q", "form [role=alert]")
    browser.type("options", f"-wd {own.work} -N '{MARKUP}'"), browser.press("Submit")
    browser.see("is running"), browser.see(MARKUP, "h1"), browser.see(MARKUP, "#log")
    kill(own.pid("schedd")), own.up()
    gate.arrival(), gate.open(), browser.see("later", "#log")
    gate.arrival(), gate.open(), browser.see("Job 1 succeeded"), browser.see("last", "#log")
    assert browser.find("#log").text == f"{MARKUP}\nlater\nlast"
    assert not browser.driver.find_elements("css selector", "main img")

    browser.press("Policy")
    browser.type("draft", "queus: {}"), browser.press("Check and simulate"), browser.see('did you mean "queues"')
    browser.type("draft", "windows: {nights: {open: ['mon-sun 19:00-08:00']}}\nqueues: {all.q: {users: [nobody]}}")
    browser.press("Check and simulate"), browser.see("Never ran 0 1", "#effect")
    assert browser.find("#effect .lane span").get_attribute("title") == "nights: 00:00 to 08:00"
    assert own.json("nightjar status")["policy_version"] == 0
    own.apply("lease: 4m"), browser.press("Changes"), browser.see("+lease: 4m")

    browser.press("Sign out"), browser.see("Or paste a token")
    assert own.json("nightjar token list") == []
    browser.type("token", own.ok("nightjar token create")), browser.see("Versions")


def test_an_operator_steers_jobs_and_hosts_and_gets_a_sweeps_results(own, browser):
    browser.press("Hosts"), browser.press("Drain"), browser.type("reason", "dusting\n"), browser.see("dusting", "table")
    browser.press("Jobs")
    own.write("n.vars", "n range start=1 end=4 step=1")
    script = f"echo y=$((n * n)) >$NIGHTJAR_RESULT; echo said$n; test $n != 3 -o -e {own.work}/mended"
    own.ok("nightjar sweep --vars n.vars -N squares", stdin=script), own.submit("true", "-N other")
    browser.see("squares"), browser.find("body").send_keys("/"), browser.driver.switch_to.active_element.send_keys(
        "oth"
    )
    browser.until(lambda: "squares" not in browser.find("table").text)
    browser.press("Hold"), browser.see("held", "table"), browser.press("Release"), browser.see("waiting", "table")
    browser.press("Delete"), browser.press("Delete", "//dialog"), browser.see("failed", "table")
    browser.press("Hosts"), browser.press("Resume"), browser.see("Drain")

    browser.press("Jobs"), browser.press("squares"), browser.see("failed: task 3")
    browser.find(".map .failed").click(), browser.see("said3", "#log")
    own.write("mended", ""), browser.press("Retry"), browser.see("Job 1 succeeded")
    points = "const plot = Chart.getChart(document.querySelector('[aria-label^=\"A result\"]'));"
    points += "return plot && plot.data.datasets[0].data.map((point) => [point.x, point.y])"
    browser.until(lambda: browser.driver.execute_script(points) == [[1, 1], [2, 4], [3, 9], [4, 16]])
    browser.press("Download table")
    table = browser.folder / "squares-1.csv"
    assert until(lambda: table.exists() and table.read_text()) == own.ok("nightjar collect 1")
