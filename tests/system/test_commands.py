"""What qstat, qdel, qhold, qrls, qacct, qsub -sync and the nightjar tool say about jobs."""
import getpass
import re

import pytest

USER = getpass.getuser()


def accounting(nj, selector):
    blocks = re.split(r"^=+\n", nj.ok(f"qacct -j {selector}"), flags=re.M)[1:]
    return [dict(line.split(None, 1) for line in block.splitlines()) for block in blocks]


def test_an_empty_queue(nj):
    assert nj.ok("qstat") == "" and nj.json("qstat") == []


def test_qstat_columns(nj):
    held = nj.submit("true", "-h -N 'étude 2 of many' -t 1-9:2")
    job, _ = nj.running("-pe smp 2")
    header, rule, first, second = nj.ok("qstat").splitlines()
    when = r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d"
    assert re.fullmatch(rf" *{job} 0\.50000 STDIN      {USER[:12]} +r     {when} all\.q@\S+ +2 +", first)
    assert re.fullmatch(rf" *{held} 0\.50000 étude_2_of {USER[:12]} +hqw   {when} +1 1-9:2", second)
    assert (first.index("all.q"), second.index("hqw"), set(rule)) == (
        header.index("queue"),
        header.index("state"),
        {"-"},
    )
    assert nj.ok("qstat -u nobody") == "" and nj.ok("""qstat -u '"*"'""") == nj.ok("qstat")


def test_a_listing_of_many_pages_is_whole(nj):
    nj.ok(["sh", "-ec", "for i in $(seq 2100); do qsub -h -N page$i -b y true; done"])
    assert len(nj.ok("qstat").splitlines()) == 2102
    assert nj.ok("qstat -j 'page*'").count("job_number") == 2100
    assert len(nj.ok(f"qdel -u {USER}").splitlines()) == 2100
    assert len(nj.records("'page*'")) == 2100


def test_qstat_j(nj):
    first = nj.submit("true", "-h")
    job = nj.submit("true", f"-N det -l h_rt=1:30:00,mf=1G -hold_jid {first} -t 1-9:2 -tc 2 -o out")
    pairs = (line.split(":", 1) for line in nj.ok(f"qstat -j {job},999999").splitlines()[1:])
    detail = {key: value.strip() for key, value in pairs}
    expected = {
        "job_name": "det",
        "hard resource_list": "h_rt=5400,mem_free=1G",
        "jid_predecessor_list": first,
        "job-array tasks": "1-9:2",
        "stdout_path_list": "NONE:NONE:out",
        "cwd": str(nj.work),
    }
    assert {key: detail.get(key) for key in expected} == expected
    assert nj.fails("qstat -j 999998,999999") == "Following jobs do not exist: \n999998, 999999\n"


def test_qdel_messages(nj):
    array, (running, _) = nj.submit("true", "-h -t 1-9"), nj.running()
    assert nj.ok(f"qdel {array}.5") == f"{USER} has deleted job-array task {array}.5\n"
    assert nj.ok(f"qdel {array} -t 7-8") == f"{USER} has deleted job-array tasks 7,8 of job {array}\n"
    assert nj.fails(f"qdel {array}.50") == f'job "{array}" task "50" does not exist\n'
    assert nj.run(f"qdel 999999 {array},{running}").stdout == (
        f'denied: job "999999" does not exist\n{USER} has deleted job {array}\n'
        f"{USER} has registered the job {running} for deletion\n"
    )
    nj.wait(running)
    (record,) = accounting(nj, running)
    assert (record["failed"][:3], record["exit_status"][:3], record["deleted_by"]) == ("100", "137", USER)


def test_tasks_deleted_while_waiting_are_accounted_as_a_range(nj):
    job = nj.submit("true", "-h -t 1-10000000")
    nj.ok(f"qdel {job}")
    (record,) = accounting(nj, job)
    assert (record["taskid"], record["deleted_by"], record["start_time"]) == ("1-10000000:1", USER, "-/-")
    assert record["exit_status"].split()[0] != "0"
    assert [r["taskid"] for r in accounting(nj, f"{job} -t 5000")] == ["5000"]


def test_qhold_and_qrls(nj):
    job = nj.submit("true", "-a 203701011200 -t 1-3")
    assert nj.ok(f"qhold {job}") == f"modified hold of job {job}\n" and nj.ok(f"qhold {job}") == ""
    assert nj.ok(f"qrls {job}.2-3").splitlines() == [f"modified hold of job-array task {job}.{t}" for t in (2, 3)]
    assert nj.states(job) == ["qw", "hqw"]
    assert nj.run("qhold 999999").returncode == 3


def test_qacct_has_each_task_and_nothing_of_a_waiting_job(nj):
    job = nj.submit("exit $SGE_TASK_ID", "-t 1-3 -N acc -A lab")
    nj.wait(job)
    assert [(r["taskid"], r["failed"], r["exit_status"], r["account"]) for r in accounting(nj, job)] == [
        (task, "0", task, "lab") for task in "123"
    ]
    held = nj.submit("true", "-h")
    assert nj.fails(f"qacct -j {held}") == f"error: job id {held} not found\n"


def test_sync_passes_on_the_first_failure(nj):
    result = nj.run("qsub -cwd -terse -sync y -t 1-3", stdin="exit $((SGE_TASK_ID == 2 ? 7 : 0))")
    job = result.stdout.split(".")[0]
    assert (result.returncode, result.stderr) == (7, f"Job {job}.2 exited with exit code 7.\n")
    assert "because of signal SIGUSR1" in nj.fails("qsub -cwd -sync y", stdin="kill -USR1 $$")


def test_sync_fails_when_its_job_is_deleted(nj):
    with nj.start("qsub -terse -sync y -h -b y true") as waiting:
        nj.ok(f"qdel {waiting.stdout.readline()}")
        assert waiting.wait() == 1 and f"deleted by {USER}" in waiting.stderr.read()


def test_terminating_sync_deletes_its_job(nj):
    with nj.start("qsub -terse -sync y -h -b y true") as waiting:
        job = waiting.stdout.readline()
        waiting.terminate()
        assert waiting.wait() == 1 and nj.states(job) == []


@pytest.mark.parametrize("options, code", [("-o logs/x", "26"), ("-S {work}/logs/sh", "27"), ("-wd logs", "28")])
def test_a_job_that_cannot_start_is_parked_until_cleared(nj, options, code):
    result = nj.run(f"qsub -cwd -terse -sync y {options.format(work=nj.work)}", stdin="true")
    job = result.stdout.strip()
    assert result.returncode == 1 and "logs" in result.stderr and nj.states(job) == ["Eqw"]
    (record,) = accounting(nj, job)
    assert record["failed"].startswith(code) and not record["exit_status"].startswith("0")
    assert "qmod -cj" in nj.ok(f"nightjar why {job}") and not nj.wait(job)
    (nj.work / "logs").mkdir()
    (nj.work / "logs" / "sh").symlink_to("/bin/sh")
    nj.ok(f"qmod -cj {job}")
    assert nj.wait(job)


def test_wait_draws_progress_on_a_terminal(nj):
    job = nj.submit("true", "-t 1-20 -h -N drawn")
    nj.submit(f"{nj.programs}/qrls {job}", "-l h_rt=60")
    assert re.search(r"\[#+\] 20/20", nj.on_terminal(f"nightjar wait {job}"))
    assert nj.wait("drawn") and "never been" in nj.fails("nightjar wait 999999")


def test_logs_follows_both_streams_until_the_end(nj):
    gate = nj.gate()
    job = nj.submit(f"echo one; {gate.script}; echo two; echo oops >&2", "-h")
    with nj.start(f"nightjar logs -f {job}") as follower:
        nj.ok(f"qrls {job}")
        assert follower.stdout.readline() == "one\n"
        gate.open()
        assert (follower.stdout.read(), follower.stderr.read(), follower.wait()) == ("two\n", "oops\n", 0)


def test_logs_of_an_array(nj):
    job = nj.submit("echo task $SGE_TASK_ID", "-t 1-3")
    nj.wait(job)
    assert nj.ok(f"nightjar logs {job}.2") == "task 2\n"
    assert re.findall(r"task \d", nj.ok(f"nightjar logs {job}")) == ["task 1", "task 2", "task 3"]


def test_why_gives_the_rule_and_both_memory_figures(nj):
    nj.running()
    job = nj.submit("true", "-pe smp 4 -l h_vmem=64M")
    said = nj.ok(f"nightjar why {job}")
    assert "needs 4 slots" in said and "3 free" in said and "64 MiB" in said and "256 MiB" in said
    reason = nj.json(f"nightjar why {job}")["reason"]
    assert (reason["rule"], reason["wanted"], reason["available"]) == ("busy", "4", "3")
