"""A real server on loopback, and a judge that can be held up or broken."""

import json
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from threading import Semaphore, Thread
from types import SimpleNamespace

from judgesmith.judges.baselines import Baseline
from judgesmith.records import DirectCase

JSON = {"Content-Type": "application/json"}


class Held(Baseline):
    """The length baseline. A response that opens with "wait" takes a permit first; "boom" raises."""

    def __init__(self):
        super().__init__("length")
        self.permits, self.batches, self.closed_early, self.broken = Semaphore(0), [], 0, False

    def stream(self, cases, feedback):
        texts = [case.response if isinstance(case, DirectCase) else "" for case in cases]
        self.batches.append(texts)
        for index, text in enumerate(texts):
            if text.startswith("wait"):
                assert self.permits.acquire(timeout=30)
            if self.broken or text.startswith("boom"):
                raise RuntimeError(f"cannot judge {text}")
            try:
                yield index, self.decide([cases[index]], feedback)[0]
            except GeneratorExit:
                self.closed_early += 1
                raise

    def free(self):
        self.permits.release(10_000)


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def row(response="good", **more):
    return {"instruction": "Task 1", "response": response} | more


class Client:
    def __init__(self, url):
        self.url = url

    def connect(self):
        return HTTPConnection(self.url.removeprefix("http://"), timeout=60)

    def send(self, path, body=None, headers=JSON):
        """The connection, with the answer yet to be read."""
        connection = self.connect()
        data = json.dumps(body) if isinstance(body, dict | list) else body
        connection.request("GET" if body is None else "POST", path, data, headers)
        return connection

    def ask(self, *request, **options):
        return reply(self.send(*request, **options))

    def metric(self, name):
        lines = self.ask("/metrics").body.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"judgesmith_{name} "))


def reply(connection):
    with closing(connection):
        answer = connection.getresponse()
        text = answer.read().decode()
    body = json.loads(text) if answer.headers["Content-Type"] == "application/json" else text
    return SimpleNamespace(status=answer.status, headers=answer.headers, body=body)


@contextmanager
def serving(judge, ready=True, **options):
    from judgesmith.serve.config import ServeConfig
    from judgesmith.serve.server import Server

    server = Server(lambda: judge, ServeConfig(port=0, **options))
    thread = Thread(target=server.run)
    thread.start()
    client = Client(server.url)
    client.server = server
    try:
        until(lambda: not ready or client.ask("/health").status == 200)
        yield client
    finally:
        if isinstance(judge, Held):
            judge.free()
        server.should_exit = True
        thread.join()
