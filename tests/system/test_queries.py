"""qstat's other forms, qacct's sums, qhost, qselect, qquota and qconf."""
import re
import xml.etree.ElementTree as ET

import pytest

from harness import until

QUERIES = ["qstat", "qstat -f", "qstat -g c", "qstat -F", "qstat -r", "qhost -q -j -F", "qquota"]


@pytest.mark.parametrize("query", QUERIES)
def test_xml_and_json_parse_with_no_job_and_with_awkward_ones(nj, query):
    assert not ET.fromstring(nj.ok(f"{query} -xml")).findall(".//job_list")
    assert "\ufffd" not in str(nj.json(query))
    nj.running("-N '<a&\udcff>'")
    names = [name.text for name in ET.fromstring(nj.ok(f"{query} -xml").encode()).findall(".//JB_name")]
    assert names in ([], ["<a&\ufffd>"])
    assert ("<a&\ufffd>" in str(nj.json(query))) == (query not in ["qstat -g c", "qquota"])


def test_a_jobs_details_parse_whatever_its_environment(nj):
    job = nj.submit(options="-h -V -ac 'note=<b>'", env={"ODD": "a\n\"',\udcff\x01]]>"})
    assert ET.fromstring(nj.ok(f"qstat -j {job} -xml").encode()).findtext(".//JB_job_number") == job
    assert nj.json(f"qstat -j {job}")[0]["id"] == int(job)


def test_a_running_task_shows_what_it_has_used(nj):
    job = nj.submit(f"for ((i = 0; i < 100000; i++)); do :; done; {nj.gate().script}", "-t 7")
    [usage] = until(lambda: [each for each in nj.json(f"qstat -j {job}")[0]["usage"] if each["cpu_s"] > 0])
    assert usage["task"] == 7 and usage["max_resident_bytes"] > 0
    assert re.search(r"^usage +7: +cpu=00:00:\d\d, .* maxvmem=[\d.]+M", nj.ok(f"qstat -j {job}"), re.M)
    assert float(ET.fromstring(nj.ok(f"qstat -j {job} -xml")).findtext(".//scaled/UA_value")) > 0


def test_json_cuts_nothing_short(nj):
    nj.submit(options=f"-h -N {'n' * 200}")
    assert nj.json("qstat")[0]["name"] == "n" * 200


@pytest.mark.parametrize("name", ["7fa3", "run_09:30.sh", "étude 2.sh", "a/b"])
def test_any_name_is_accepted_and_its_output_is_a_plain_file(nj, name):
    job = nj.submit("echo ran", f"-j y -N '{name}'")
    assert nj.wait(job) and nj.records(job)[0]["name"] == name
    assert [path.read_text() for path in nj.work.glob(f"*.o{job}")] == ["ran\n"]


def test_finished_jobs_come_from_history_after_a_restart(own):
    assert own.wait(job := own.submit())
    own.ok("nightjar down")
    assert own.up().ok("qstat -s z").splitlines()[2].split()[0] == job


def test_qacct_sums_by_account(own):
    assert own.wait(*(own.submit(options=f"-A {account}") for account in ["a", "a", "b"]))
    assert [line.split()[0] for line in own.ok("qacct -A").splitlines()[2:]] == ["a", "b"]
    assert len(own.json("qacct -A a -j")) == 2


def test_the_policy_shows_through_the_queries(nj):
    nj.apply(
        """resources: {licence: {total: 2}}
projects: {physics: {}}
queues: {short.q: {max_runtime: 30m}, long.q: {}}
limits: [{per: user, slots: 3}]"""
    )
    nj.running("-pe smp 2 -l licence=1")
    host = nj.ok("qconf -sel").strip()
    assert nj.ok("qselect -l h_rt=1h") == f"long.q@{host}\n"
    assert "slots=2/3" in nj.ok("qquota")
    assert "gc:licence=1" in nj.ok("qhost -F licence")
    assert ["h_rt", "00:30:00"] in [line.split() for line in nj.ok("qconf -sq short.q").splitlines()]
    assert nj.ok("qconf -sprjl") == "physics\n"
    assert "policy" in nj.fails("qconf -mq short.q")


@pytest.mark.parametrize("query", ["qstat -q", "qselect -q", "qhost -h"])
def test_a_mistyped_name_is_no_empty_answer(nj, query):
    assert "nope" in nj.fails(f"{query} nope")


def test_verification_queues_nothing(nj):
    assert "found" in nj.ok("qsub -w v", stdin="true")
    nj.fails("qsub -w e -pe smp 99", stdin="true")
    assert "job_name" in nj.ok("qsub -verify", stdin="true")
    assert nj.json("qstat") == []


@pytest.mark.parametrize("option", ["-ar 1", "-c s", "-ckpt x", "-jsv x", "-masterq all.q"])
def test_what_is_not_implemented_is_refused_by_name(nj, option):
    assert option.split()[0] in nj.fails(f"qsub {option}", stdin="true")
