"""top, doctor, the completion hook and the daemons' logs."""
import json
import os
import pty
import select

from harness import TIMEOUT, kill, until


def test_top_follows_the_cluster_until_it_is_told_to_quit(nj):
    screen, terminal = pty.openpty()

    def see(text):
        shown = b""
        while text not in shown:
            assert select.select([screen], [], [], TIMEOUT)[0], shown
            shown += os.read(screen, 4096)

    with nj.start("nightjar top", stdin=terminal, stdout=terminal, env={"TERM": "vt100"}) as top:
        try:
            see(b"PROGRESS")
            job, _ = nj.running("-N WWWWWWW")
            see(b"WWWWWWW")
            os.write(screen, b"q")
            assert top.wait(TIMEOUT) == 0
        finally:
            top.kill()
    os.close(screen), os.close(terminal)
    assert "WWWWWWW" in nj.ok("nightjar top") and nj.json("nightjar top")["jobs"][0]["id"] == int(job)


def test_doctor_finds_faults_and_says_how_to_mend_them(own):
    def faults():
        return {each["check"]: each["remedy"] for each in own.json("nightjar doctor") if each["level"] == "fault"}

    checks = {each["check"] for each in own.json("nightjar doctor")}
    assert checks == {"daemons", "database", "clocks", "cgroups", "sandbox", "certificates", "disk"} and not faults()
    own.sql("ALTER TABLE nightjar_data.events SET UNLOGGED")
    assert "SET LOGGED" in faults()["database"]
    (own.work / "scratch").mkdir()
    own.up("--scratch scratch")
    kill(own.pid("execd"))
    (own.work / "scratch").rename(own.work / "gone")
    assert set(faults()) == {"daemons", "database", "disk"} and "nightjar up" in own.fails("nightjar doctor")
    (own.work / "gone").rename(own.work / "scratch")


def test_the_completion_hook_hears_of_each_job_as_text_and_may_fail(own):
    assert "tell" in own.fails("nightjar policy apply -", stdin="on_completion: tell")
    gate = own.gate()
    own.hook("tell", f'umask 0; cat >"{own.work}/$JOB_ID.$JOB_STATE"; {gate.announce}; echo oops; exit 1')
    own.apply("on_completion: tell")
    good, bad = own.submit("true", "-N '$(a)'"), own.submit("exit 3", "-v KEY=private")
    gate.arrival(), gate.arrival()
    assert json.loads(own.read(f"{good}.succeeded"))["name"] == "$(a)"
    assert "status 3" in own.read(f"{bad}.failed") and "private" not in own.read(f"{bad}.failed")
    until(lambda: "oops" in (own.dir / "log/schedd.log").read_text())


def test_logs_are_json_lines_and_rotate(own):
    log = own.dir / "log/schedd.log"
    os.truncate(log, 16 << 20)
    own.ok(["nightjar", "host", "drain", "*", "--reason", 'a "b"'])
    (line,) = map(json.loads, log.read_text().splitlines())
    assert line["level"] == "info" and 'a "b"' in line["detail"] and line["host"]
    assert "starts" in json.loads((own.dir / "log/schedd.log.1").read_text().splitlines()[0])["message"]
