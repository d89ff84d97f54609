import logging

import pytest

from judgesmith import Judge
from tests.serve.rig import Held, serving


@pytest.fixture(scope="session")
def real_judge(tiny_judge):
    with Judge.load(tiny_judge, backend="transformers", dtype="float32", max_tokens=24) as judge:
        yield judge


@pytest.fixture(scope="module")
def real(real_judge):
    with serving(real_judge) as client:
        yield client


@pytest.fixture
def held():
    return Held()


@pytest.fixture
def logs(caplog, monkeypatch):
    """The command line, if a test ran it, has cut our logger off from the root."""
    monkeypatch.setattr(logging.getLogger("judgesmith"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("judgesmith"), "handlers", [])
    caplog.set_level(logging.INFO)
    return caplog
