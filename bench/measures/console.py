"""The console's requests on a large cluster, and what open consoles cost."""

import http.client
import socket
import statistics
import threading
import time
from typing import Any

from measures.scale import array_rate
from measures.site import Figures, Site, fill, harness, rest, spread, timed


def pages(sweep: str, with_log: str) -> dict[str, list[str]]:
    job = [f"jobs/{sweep}{path}" for path in ("", "/map", "/tasks?limit=10", "/tasks?select=sample&limit=1000")]
    return {
        "Overview": ["overview?span=900"],
        "Jobs": ["jobs?limit=50"],
        "Jobs that failed": ["jobs?limit=50&state=failed"],
        "Jobs, searched in vain": ["jobs?limit=50&q=nothing"],
        "A job": [*job, f"jobs/{with_log}/tasks/1/log"],
        "Hosts": ["hosts"],
        "Policy": ["policy", "policy/week", "policy/versions?limit=8"],
    }


def load(api: Any, line: http.client.HTTPConnection, paths: list[str]) -> None:
    for path in paths:
        line.request("GET", f"/api/v1/{path}", headers={"Authorization": f"Bearer {api.token}"})
        response = line.getresponse()
        assert response.read() and response.status == 200, path


def watch(api: Any, stream: Any, paths: list[str]) -> None:
    """As a page does at its busiest: all of it again on any news, once a second at most."""
    line, due = http.client.HTTPConnection("127.0.0.1", api.address.port), 0.0
    try:
        while stream.readline():
            if time.monotonic() >= due:
                due = time.monotonic() + 1
                load(api, line, paths)
    except http.client.IncompleteRead:
        line.close()


def rate_when_watched(cluster: Any, api: Any) -> float:
    coming = str(int(cluster.submit("true", "-h -t 1-2")) + 1)
    shown = [pages(coming, coming)[name] for name in ("Overview", "Jobs", "A job", "Hosts", "A job")] * 2
    cluster.ok("qsub -h -t 1-5000 job.sh")
    streams = [api.open("GET", "/api/v1/events") for _ in shown]
    threads = [threading.Thread(target=watch, args=(api, *pair)) for pair in zip(streams, shown)]
    for thread in threads:
        thread.start()
    took = timed(lambda: (cluster.ok(f"qrls {coming}"), cluster.wait(coming)))
    for stream, thread in zip(streams, threads):
        with socket.fromfd(stream.fileno(), socket.AF_INET, socket.SOCK_STREAM) as same:
            same.shutdown(socket.SHUT_RDWR)
        thread.join()
    return 5000 / took


def console(site: Site) -> Figures:
    cluster = site.cluster(0)
    simulated = site.hosts(cluster, 100, 64)
    cluster.write("million.vars", "a range start=1 end=1000 step=1\nb range start=0.001 end=1 step=0.001")
    sweep = cluster.ok("nightjar sweep -terse --vars million.vars -N instant job.sh").split(".")[0]
    assert cluster.wait(sweep)
    simulated.kill()
    # A log is read by the host that has it, which a simulated one cannot do.
    harness.until(lambda: not cluster.host("node1")["connected"])
    real = cluster.up("--slots 64").submit("seq 10000")
    assert cluster.wait(real)
    fill(cluster, 100_000, "-h")
    api = rest.Rest(cluster)
    for name, paths in pages(sweep, real).items():
        times = [
            timed(lambda: load(api, http.client.HTTPConnection("127.0.0.1", api.address.port), paths))
            for _ in range(10)
        ]
        yield f"{name}, with 100,000 waiting and a million finished", spread(times)
    array_rate(cluster)
    rates = [(array_rate(cluster), rate_when_watched(cluster, api)) for _ in range(7)]
    alone, watched = map(statistics.median, zip(*rates))
    yield "A real array on 64 slots, unwatched and with ten consoles", f"{alone:.0f} and {watched:.0f} tasks/s"
