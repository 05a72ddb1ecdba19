"""A client of the REST interface that checks each answer against the OpenAPI document."""
import http.client
import json
import re
import socket
from urllib.parse import urlsplit

import jsonschema

from harness import TIMEOUT


class Rest:
    def __init__(self, cluster, options="", user=None):
        self.address = urlsplit(cluster.json("nightjar status")["url"])
        self.token = cluster.ok(f"nightjar token create {options}", user=user).strip()
        self.document = json.load(self.open("GET", "/api/v1/openapi.json"))
        self.checked = set()

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.address.port), TIMEOUT)

    def open(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.address.port, timeout=TIMEOUT)
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, body, {name: value for name, value in headers.items() if value})
        return connection.getresponse()

    def call(self, method, path, body=None, status=200, headers=None):
        with self.open(method, f"/api/v1/{path}", body, headers) as response:
            content = response.read()
        assert response.status == status, content
        kind = response.getheader("Content-Type", "").split(";")[0]
        content = json.loads(content) if kind == "application/json" else content
        if status >= 400:
            return content["error"]
        paths = self.document["paths"]
        (route,) = (each for each in paths if re.fullmatch(re.sub("{.*?}", "[^/]+", each[1:]), path.split("?")[0]))
        described = paths[route][method.lower()]["responses"][str(status)]
        if kind and (schema := described["content"][kind].get("schema")):
            jsonschema.Draft202012Validator(schema | {"components": self.document["components"]}).validate(content)
        self.checked.add((route, method.lower()))
        return content

    def get(self, path, status=200, **options):
        return self.call("GET", path, status=status, **options)

    def post(self, path, status=200, headers=None, **body):
        return self.call("POST", path, body, status, headers)

    def submit(self, script, *args, status=201, **more):
        answer = self.post("jobs", status, script=script, args=args, **more)
        return str(answer["id"]) if status == 201 else answer

    def pages(self, path, key):
        cursor = ""
        while cursor is not None:
            page = self.get(f"{path}&cursor={cursor}")
            yield from page[key]
            cursor = page["next"]


def events_of(response):
    """Gives each event's name and data."""
    while line := response.readline().decode():
        if line.startswith("event: "):
            yield line[7:].strip(), json.loads(response.readline()[6:])
