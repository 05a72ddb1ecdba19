"""The REST interface, its tokens and its guards."""
import base64
import concurrent.futures
import http.client
import io
import json
import pwd
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import Staged, kill, until
from rest import Rest, events_of

ROOT = Path(__file__).resolve().parents[2]
POLICY = """timezone: Asia/Tokyo
windows: {nights: {open: ["mon-thu 19:00-08:00"]}}
queues: {all.q: {}, night.q: {window: nights}}
"""


@pytest.fixture
def api(nj):
    return Rest(nj)


def test_the_manuals_example_runs(nj):
    example = (ROOT / "docs/console.md").read_text().split("```sh\n")[1].split("```")[0]
    created, found = map(json.loads, nj.ok(["bash", "-e"], stdin=example).splitlines())
    assert found["jobs"][0]["id"] == created["id"] and "/jobs" in json.loads(nj.read("openapi.json"))["paths"]


def test_every_operation_answers_as_the_document_says(own):
    api = Rest(own.apply("lease: 4m\n").apply(POLICY))
    files = [
        {"name": "v.csv", "content": "n\n1\n2\n3\n"},
        {"name": "in/data", "base64": base64.b64encode(b"\0\xff").decode()},
    ]
    script = "cp in/data out; echo twice=$((2 * n)) >$NIGHTJAR_RESULT; echo é$n; test $n != 2"
    job = api.submit(script, "-N", "sw", "-h", "--vars", "v.csv", "--output", "out", inputs=files)
    assert api.get(f"jobs/{job}")["reason"]["rule"] == "held" and api.get(f"jobs/{job}/map")["waiting"] == [1, 1, 1]
    assert [each["state"] for each in api.get("jobs?state=held&q=SW")["jobs"]] == ["held"]
    assert [queue["waiting_tasks"] for queue in api.get("queues")["queues"]] == [3, 0]
    api.post(f"jobs/{job}/hold"), api.post(f"jobs/{job}/release"), own.wait(job)

    tasks = list(api.pages(f"jobs/{job}/tasks?limit=2", "tasks"))
    assert [(task["parameters"], task["results"]) for task in tasks] == [
        ({"n": n}, {"twice": t}) for n, t in ("12", "24", "36")
    ]
    assert api.get(f"jobs/{job}/tasks?select=failed")["tasks"] == tasks[1:2]
    assert api.get(f"jobs/{job}/tasks?select=sample")["tasks"] == tasks
    assert api.get(f"jobs/{job}/map")["failed"] == [0, 1, 0]
    assert api.get(f"jobs/{job}/results.csv").decode() == own.ok(f"nightjar collect {job}")
    assert api.get(f"jobs/{job}/tasks/3/log")["text"] == "é3\n"
    assert api.get(f"jobs/{job}/tasks/3/log?offset=-2")["text"] == "3\n"
    assert api.get(f"jobs/{job}/tasks/1/files?name=out") == b"\0\xff"
    assert (
        tarfile.open(fileobj=io.BytesIO(api.get(f"jobs/{job}/files"))).extractfile(f"job-{job}/3/out").read()
        == b"\0\xff"
    )
    assert api.post(f"jobs/{job}/retry")["tasks"] == 1 and not own.wait(job)
    assert [each["task"] for each in api.pages(f"jobs/{job}/attempts?limit=3", "attempts")] == [1, 2, 2, 3]
    assert api.get(f"jobs/{job}/report")["failed"] == 1 and api.get("report?by=user")["rows"][0]["attempts"] == 4
    assert "has ended" in api.call("DELETE", f"jobs/{job}", status=409)
    assert api.call("DELETE", f"jobs/{api.submit('true', '-h')}")["state"] == "failed"

    (host,) = api.get("hosts")["hosts"]
    assert "cleaning" in api.post(f"hosts/{host['name']}/drain", reason="cleaning")["drained"]
    assert api.get("overview")["slots"] == 0 and not api.post(f"hosts/{host['name']}/resume")["drained"]
    assert api.get(f"hosts/{host['name']}")["attempts"] == 4

    assert api.get("policy")["text"] == POLICY and "-lease: 4m\n" in api.get("policy/diff?from=1")["diff"]
    assert [each["version"] for each in api.pages("policy/versions?limit=1", "versions")] == [2, 1]
    openings = [tuple(each.values()) for each in api.get("policy/week")["windows"][0]["openings"]]
    assert openings[:3] == [(0, 1140, 1440), (1, 0, 480), (1, 1140, 1440)] and len(openings) == 8
    assert "draft:1:" in api.post("policy/check", text="queus: {}")["error"]
    effect = api.post("policy/check", text="queues: {all.q: {users: [nobody]}}")["simulation"]
    assert (effect["present"]["never_ran"], effect["draft"]["never_ran"]) == (0, 3)

    code = {"Authorization": "Bearer " + own.ok("nightjar web").strip().split("#code=")[1]}
    api.get("session", 401, headers=code), api.post("session", 403)
    api.token = api.post("session", 201, code)["token"]
    api.post("session", 401, code)
    assert api.get("session")["operator"] and api.get("openapi.json")["openapi"]
    api.call("DELETE", "session", status=204), api.get("session", 401)
    described = {(path, method) for path, methods in api.document["paths"].items() for method in methods}
    assert described - api.checked == {("/events", "get")}


def test_every_call_needs_a_token_that_is_in_force(own):
    api = Rest(own)
    for path, methods in api.document["paths"].items():
        for method in methods:
            for given in (None, "Bearer nj_wrong"):
                api.call(method.upper(), path[1:].format(job=1, task=1, host="h"), None, 401, {"Authorization": given})
    assert api.open("GET", "/metrics", headers={"Authorization": None}).status == 401
    stored = own.sql("SELECT record FROM nightjar_data.tokens UNION ALL SELECT reply FROM nightjar_data.receipts")
    assert stored and api.token.encode().hex() not in "".join(stored)

    looker = Rest(own, "--read-only --name wall")
    own.ok("nightjar down")
    own.up()
    assert "read-only" in looker.submit("true", status=403) + looker.post(
        f"jobs/{api.submit('true', '-h')}/release", 403
    )
    (listed,) = (token for token in own.json("nightjar token list") if token["name"] == "wall")
    own.ok(f"nightjar token revoke {listed['id']}")
    looker.get("jobs", 401), api.get("jobs")
    brief = {"Authorization": "Bearer " + own.ok("nightjar token create --expires 1s").strip()}
    until(lambda: api.open("GET", "/api/v1/jobs", headers=brief).status == 401)


def test_a_token_has_its_users_rights_and_no_more(nj, users):
    ann, bob = (Rest(nj, user=name) for name in users)
    secret = nj.work / nj.write("secret", "root's own")
    secret.chmod(0o600)
    job = ann.submit(f"id -un; ln -sf {secret} $SGE_STDERR_PATH", "-v", "KEY=private")
    assert nj.wait(job) and ann.get(f"jobs/{job}/tasks/1/log")["text"] == f"{users[0]}\n"
    assert (Path(pwd.getpwnam(users[0]).pw_dir) / f"STDIN.o{job}").exists()
    assert "Permission denied" in ann.get(f"jobs/{job}/tasks/1/log?stream=stderr")["note"]
    held = ann.submit("true", "-h", "-v", "KEY=private")
    assert "private" in str(ann.get(f"jobs/{held}")) and "private" not in str(bob.get(f"jobs/{held}"))
    for path in ("tasks", "tasks/1/log", "results.csv", "files"):
        bob.get(f"jobs/{job}/{path}", 403)
    bob.post(f"jobs/{held}/release", 403), bob.call("DELETE", f"jobs/{held}", status=403), bob.post(
        f"jobs/{job}/retry", 403
    )
    bob.post(f"hosts/{bob.get('hosts')['hosts'][0]['name']}/drain", 403), bob.post("policy/check", 403, text="")
    assert "administrator" in nj.fails(f"nightjar token revoke all --user {users[0]}", user=users[1])
    nj.ok(f"nightjar token revoke all --user {users[0]}")
    ann.get("jobs", 401), bob.get("jobs")


@pytest.mark.parametrize(
    "script, args, message",
    [
        ("true", ["-@", "/etc/passwd"], "not among the request's"),
        ("true", ["--input", "/etc/passwd"], "not among the request's"),
        ("true", ["--vars", "/etc/passwd"], "not among the request's"),
        ("true", ["--repeat", "2", "--template", "/etc/passwd"], "not among the request's"),
        (None, ["/etc/passwd"], "not among the request's"),
        ("#$ -V\ntrue", [], "stdin:1: -V"),
        ("true", ["-v", "PATH"], "give PATH=VALUE"),
        ("true", ["--dir", "/tmp"], "--dir"),
        ("true", ["-sync", "y"], "does not wait"),
        ("true", ["-b", "y", "false"], "another thing to run"),
        ("true", ["-t", "0"], "-t"),
        pytest.param("#$ -h\n" * 20000, [], "more than 10000 options", id="options"),
        ("", [], "give a `script`"),
    ],
)
def test_what_would_reach_into_the_server_is_refused(api, script, args, message):
    assert message in api.submit(script, *args, status=400)


def test_a_submission_counts_once_for_its_key_and_reads_as_qsub_does(api, nj):
    script = '\ufeff#!/bin/sh\r\n#$ -N from-directive\r\necho "$1"\r\n'
    jobs = {api.submit(script, "-wd", str(nj.work), "-", "a b", idempotency_key="once") for _ in range(2)}
    (job,) = jobs | {api.submit(script, headers={"Idempotency-Key": "once"})}
    assert nj.wait(job) and nj.read(f"from-directive.o{job}") == "a b\n"


def test_jobs_are_found_by_state_and_text_a_page_at_a_time(api, nj):
    good, bad = (nj.submit(script, "-N Näme%") for script in ("true", "false"))
    nj.wait(good, bad)
    (running, _), held = nj.running("-N Näme%"), nj.submit("true", "-h -N Näme%")
    nj.submit("true", "-h -N Nämes")
    wanted = {
        "all": [held, running, bad, good],
        "unfinished": [held, running],
        "running": [running],
        "held": [held],
        "finished": [bad, good],
        "failed": [bad],
        "succeeded": [good],
        "waiting": [],
        "error": [],
    }
    for state, jobs in wanted.items():
        assert [str(job["id"]) for job in api.pages(f"jobs?q=n%C3%A4ME%25&state={state}&limit=1", "jobs")] == jobs
    assert api.get("jobs?user=nobody")["jobs"] == [] and 'did you mean "state"' in api.get("jobs?stat=all", 400)


def test_tasks_in_error_are_listed_among_the_failed(api, nj):
    job = nj.submit("case $SGE_TASK_ID in 1) exit 1;; 3) exit 100;; esac", "-t 1-3")
    until(
        lambda: [task["outcome"] for task in api.pages(f"jobs/{job}/tasks?select=failed", "tasks")]
        == ["failed", "error"]
    )


def test_events_and_logs_come_as_they_happen(api, nj):
    gate = nj.gate()
    with api.open("GET", "/api/v1/events") as stream, concurrent.futures.ThreadPoolExecutor() as pool:
        events = events_of(stream)
        assert next(events)[1]["everything"]
        job = nj.submit(f"echo one; {gate.script}; echo two; {gate.script}")
        next(data for name, data in events if name == "change" and int(job) in data["jobs"])
        gate.arrival()
        first = api.get(f"jobs/{job}/tasks/1/log")
        more = pool.submit(api.get, f"jobs/{job}/tasks/1/log?wait=true&offset={first['next_offset']}")
        gate.open()
        assert (first["text"], first["running"], more.result()["text"]) == ("one\n", True, "two\n")
        gate.open()
        assert next(data for name, data in events if name == "ended" and data["id"] == int(job))["state"] == "succeeded"


def test_a_long_log_comes_whole_in_pieces_from_a_file_or_the_store(api, nj):
    for options in ("", "--output x"):
        assert nj.wait(job := nj.submit("touch x; yes €é | head -n 100000", options))
        text, piece = "", {"next_offset": 0, "size": 1}
        while piece["next_offset"] < piece["size"]:
            text += (piece := api.get(f"jobs/{job}/tasks/1/log?offset={piece['next_offset']}"))["text"]
        assert text == "€é\n" * 100000


def test_a_donors_running_task_has_a_log(network):
    head, desktop = network.grid(1)
    job = head.submit(f"echo far; {Staged.script}")
    Staged(desktop, job)
    fetch = "import sys, urllib.request as u;"
    fetch += "print(u.urlopen(u.Request(sys.argv[1], headers={'Authorization': sys.argv[2]})).read().decode())"
    url, token = head.json("nightjar status")["url"], head.ok("nightjar token create").strip()
    assert (
        json.loads(head.ok(["python3", "-c", fetch, f"{url}/api/v1/jobs/{job}/tasks/1/log", f"Bearer {token}"]))["text"]
        == "far\n"
    )
    assert "donor" in desktop.fails("nightjar token create")


@pytest.mark.parametrize(
    "request_text, status",
    [
        ("\x16\x03 nonsense\r\n\r\n", 400),
        ("GET /%zz HTTP/1.1\r\n\r\n", 400),
        ("GET /../../etc/passwd HTTP/1.1\r\n\r\n", 404),
        ("GET / HTTP/1.1\r\nX: " + "x" * 20000, 431),
        ("POST /api/v1/jobs HTTP/1.1\r\nAUTH\r\nContent-Length: 99999999999\r\n\r\n", 413),
        ("POST /api/v1/jobs HTTP/1.1\r\nAUTH\r\nTransfer-Encoding: chunked\r\n\r\nfffffff\r\n", 413),
        ("POST /api/v1/jobs HTTP/1.1\r\nContent-Length: 30000000\r\n\r\n", 401),
        ("POST /api/v1/jobs HTTP/1.1\r\nAUTH\r\nContent-Length: 9000\r\n\r\n" + "[" * 9000, 400),
        ("POST /api/v1/jobs HTTP/1.1\r\nAUTH\r\nContent-Length: 600000\r\n\r\n" + "1," * 300000, 413),
        ("POST /api/v1/jobs HTTP/1.1\r\nAUTH\r\nHost: here\r\nOrigin: http://elsewhere\r\n\r\n", 403),
        ("PUT /api/v1/policy HTTP/1.1\r\nAUTH\r\n\r\n", 405),
    ],
    ids=range(11),
)
def test_a_bad_request_is_refused_without_waiting_for_the_rest(api, request_text, status):
    with api.socket() as line:
        line.sendall(request_text.replace("AUTH", f"Authorization: Bearer {api.token}").encode())
        response = http.client.HTTPResponse(line)
        response.begin()
        assert response.status == status and json.load(response)["error"]


def test_slow_and_greedy_clients_hold_up_nobody_else(nj, users):
    ann, bob = (Rest(nj, user=name) for name in users)
    streams = [ann.open("GET", "/api/v1/events") for _ in range(64)]
    slow = [bob.socket() for _ in range(600)]
    slow[-1].sendall(b"GET / HT")
    ann.get("jobs", 429)
    assert nj.wait(bob.submit("true")) and slow[0].recv(1) == b""
    assert slow[-1].recv(12) == b"HTTP/1.1 408"
    for each in streams + slow:
        each.close()
    until(lambda: ann.open("GET", "/api/v1/jobs").status == 200)


def test_beyond_loopback_there_is_only_tls(network):
    head = network.machine("head").up("--http 0.0.0.0:8443")
    assert head.json("nightjar status")["url"].startswith("https://")
    fetch = "import ssl, sys, urllib.request as u;"
    fetch += "print(u.urlopen(sys.argv[1], context=ssl.create_default_context(cafile=sys.argv[2])).read())"
    get = ["python3", "-c", fetch, f"https://{head.address}:8443/healthz", str(head.dir / "web.crt")]
    first = (head.dir / "web.crt").read_text()
    assert "healthy" in head.ok(get) and head.fails([word.replace("https", "http") for word in get])
    (head.dir / "web.crt").unlink()
    assert "healthy" in head.up().ok(get) and (head.dir / "web.crt").read_text() != first


def test_metrics_pass_promtool_and_health_follows_the_database(own):
    api = Rest(own.apply(POLICY))
    own.wait(own.submit("false")), own.submit("true", "-h -t 1-7"), own.running()
    metrics = api.open("GET", "/metrics").read().decode()
    subprocess.run([ROOT / "scripts/promtool", "check", "metrics"], input=metrics.encode(), check=True)
    assert all(line.startswith(("nightjar_", "#")) for line in metrics.splitlines())
    for line in (
        'queue_tasks{queue="all.q",state="waiting"} 7',
        "used_slots 1",
        'jobs_finished_total{outcome="failed"} 1',
    ):
        assert f"nightjar_{line}\n" in metrics
    assert api.open("GET", "/healthz", headers={"Authorization": None}).status == 200
    kill(own.pid("postgres"))
    until(lambda: api.open("GET", "/healthz").status == 503)
    own.up()
    assert api.open("GET", "/healthz").status == 200
