"""The serve command."""

import os
import signal
import sys
import threading
from functools import partial
from typing import Annotated

import typer
from pydantic import ValidationError

from judgesmith.cli.options import JUDGE, JudgeOptions, grouped, option
from judgesmith.errors import InputError, explain, require
from judgesmith.judges import load_judge
from judgesmith.serve.config import KEY_VARIABLE, ServeConfig

app = typer.Typer()

_DEFAULTS = ServeConfig()
# A client can try again itself, and should not wait a minute to hear that the upstream is down.
_RETRIES = 2
_CLOSING_SECONDS = 3


@app.command()
@grouped
def serve(
    judge: Annotated[str, typer.Argument(help=JUDGE)],
    judging: JudgeOptions,
    port: Annotated[int, typer.Option(help="0 takes a free one.")] = _DEFAULTS.port,
    host: Annotated[str, typer.Option(help=f"Any but loopback needs {KEY_VARIABLE}.")] = _DEFAULTS.host,
    max_queue: Annotated[int, option("Limits", "Rows held at once; more get 429.")] = _DEFAULTS.max_queue,
    max_bytes: Annotated[int, option("Limits", "The largest body.")] = _DEFAULTS.max_bytes,
    drain_seconds: Annotated[
        float, option("Limits", "How long accepted requests may take after SIGTERM.")
    ] = _DEFAULTS.drain_seconds,
) -> None:
    """Serve a judge over HTTP: POST /v1/grade and /v1/compare."""
    require("serve", "fastapi", "uvicorn", "prometheus_client")
    from judgesmith.serve.server import Server

    try:
        config = ServeConfig(
            host=host, port=port, max_queue=max_queue, max_bytes=max_bytes, drain_seconds=drain_seconds
        )
    except ValidationError as error:
        raise InputError(explain(error)) from None
    options = judging.config()
    if "retries" not in options.model_fields_set:
        options = options.model_copy(update={"retries": _RETRIES})
    server = Server(partial(load_judge, judge, options), config)
    # After its drain uvicorn raises the signal again, which by default would end the process as killed.
    before = {number: signal.signal(number, server.handle_exit) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        server.run()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    closing = threading.Thread(target=server.service.close, daemon=True)
    closing.start()
    closing.join(_CLOSING_SECONDS)
    if closing.is_alive():
        # Python would wait for threads whose work nobody wants: a load, or a call to a silent upstream.
        sys.stderr.flush()
        os._exit(0)
