"""`judgesmith serve` from start to exit."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from threading import Event

import pytest

from judgesmith import Judge
from judgesmith.serve.config import KEY_VARIABLE, ServeConfig
from judgesmith.serve.server import Server
from tests.engines.loopback import asked, chat, chat_server
from tests.serve.rig import JSON, Client, reply, row, serving, until

KEYS = {KEY_VARIABLE: "server-secret", "JUDGESMITH_API_KEY": "upstream-secret"}
HEADERS = JSON | {"Authorization": "Bearer server-secret"}


@pytest.fixture
def upstream():
    """Holds a prompt with "slowly" in it until `go` is set."""

    def answer(body):
        if "slowly" in asked(body):
            server.go.wait(60)
        return chat("Fine. [RESULT] 4")

    with chat_server() as server:
        server.go, server.answer = Event(), answer
        yield server
        server.go.set()


@contextmanager
def command(folder, *arguments):
    log = folder / "log"
    line = [sys.executable, "-m", "judgesmith", "serve", *arguments, "--port", "0"]
    with (
        log.open("w") as file,
        subprocess.Popen(line, stdout=file, stderr=file, env=os.environ | KEYS) as process,
    ):
        try:
            until(lambda: "Ready" in log.read_text() or process.poll() is not None)
            ready = re.search(r"Ready at (\S+)", log.read_text())
            assert ready, log.read_text()
            yield process, Client(ready[1]), log
        finally:
            process.kill()


def test_sigterm_finishes_accepted_requests_and_exits_0(upstream, tmp_path):
    with command(tmp_path, upstream.url) as (process, client, log):
        accepted = client.send("/v1/grade?feedback=true", row("slowly"), HEADERS)
        until(lambda: len(upstream.bodies) == 2)
        process.terminate()
        until(lambda: "Stopping" in log.read_text())
        upstream.go.set()
        answer = reply(accepted).body
        assert (answer["score"], answer["feedback"]) == (4, "Fine.")
        assert process.wait(30) == 0
    assert set(upstream.keys) == {"Bearer upstream-secret"}
    assert "Traceback" not in log.read_text()


def test_a_failing_then_silent_upstream_leaks_nothing_and_cannot_keep_it_running(upstream, tmp_path):
    working = upstream.answer
    with command(tmp_path, upstream.url, "--drain-seconds", "0.1") as (process, client, log):
        upstream.answer = lambda body: (401, {"error": {"message": f"upstream-secret? {asked(body)}"}})
        failed = client.ask("/v1/grade?key=server-secret", row("private words"), HEADERS)
        assert (failed.status, client.ask("/health").status) == (502, 503)
        until(lambda: "JUDGESMITH_API_KEY" in log.read_text())

        upstream.answer = working
        accepted = client.send("/v1/grade", row("slowly"), HEADERS)
        until(lambda: any("slowly" in asked(body) for body in upstream.bodies))
        process.terminate()
        assert (reply(accepted).status, process.wait(30)) == (503, 0)
    assert not re.search("secret|private", log.read_text() + str(failed.body))


def test_a_port_in_use_is_named_before_the_judge_is_looked_for(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, error = cli("serve", "./no-such-judge", "--port", taken.getsockname()[1])
    assert (status, "in use" in error, "no-such-judge" in error) == (2, True, False)


def test_a_judge_that_does_not_load_exits_2(cli):
    status, _, error = cli("serve", "./no-such-judge", "--port", 0, "--backend", "transformers")
    assert (status, "no such model folder" in error) == (2, True)


def test_a_folders_own_code_is_never_run(tiny_judge, tmp_path):
    folder = shutil.copytree(tiny_judge, tmp_path / "judge")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")

    def update(name, **values):
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | values))

    def load():
        return Judge.load(folder, backend="transformers")

    update("config.json", auto_map={"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"})
    update("tokenizer_config.json", auto_map={"AutoTokenizer": [None, "own.Tokenizer"]})
    with load() as judge, serving(judge) as client:
        assert client.ask("/v1/grade", row()).status == 200
    update("config.json", model_type="own")
    with pytest.raises(ValueError, match="code"):
        Server(load, ServeConfig(port=0)).run()
    assert not (tmp_path / "ran").exists()
