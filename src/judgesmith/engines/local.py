"""What the engines that hold their own weights have in common."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from judgesmith.engines.base import (
    Completion,
    Engine,
    EngineConfig,
    Exchange,
    Failure,
    Query,
    Request,
    Waves,
    in_order,
)
from judgesmith.engines.scheduler import Job, Scheduler, Tail
from judgesmith.models.chat import Chat
from judgesmith.models.folders import context_length, load_tokenizer, locate, model_fingerprint, portable_name
from judgesmith.storage import fingerprint


class LocalEngine(Engine):
    """Applies the chat template and turns away what does not fit, so that its Runner sees only tokens."""

    scheduler: Scheduler

    def __init__(self, model: str, config: EngineConfig) -> None:
        self.name = model
        self.config = config
        self.context = context_length(self.folder)
        self.dtype: str = config.dtype

    @cached_property
    def folder(self) -> Path:
        return locate(self.name)

    @property
    def names(self) -> tuple[str, ...]:
        return (portable_name(self.name),)

    @cached_property
    def chat(self) -> Chat:
        return Chat(load_tokenizer(self.folder))

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(type(self).__name__, model_fingerprint(self.name), self.dtype, self.config.vllm)

    def write(self, requests: Sequence[Request]) -> Waves[Completion]:
        messages = [each.prompt for each in requests if isinstance(each.prompt, str)]
        chats = iter(self.chat.prompts(messages, self.context))
        prompts = [next(chats) if isinstance(each.prompt, str) else each.prompt for each in requests]
        return self._run([Job.of(index, prompts[index], each) for index, each in enumerate(requests)])

    def read(self, queries: Sequence[Query]) -> Waves[list[float]]:
        return self._run([Job.of(index, query.tokens, query) for index, query in enumerate(queries)])

    def reply_logprobs(self, exchanges: Sequence[Exchange]) -> list[list[float] | Failure]:
        prompts = self.chat.prompts([exchange.message for exchange in exchanges])
        replies = self.chat.texts([exchange.reply for exchange in exchanges])
        jobs = [
            Job.of(index, prompt + reply, Tail(len(prompt)))
            for index, (prompt, reply) in enumerate(zip(prompts, replies, strict=True))
            if reply
        ]
        return in_order(chain([{i: [] for i, reply in enumerate(replies) if not reply}], self._run(jobs)))

    def close(self) -> None:
        self.scheduler.close()

    def _run(self, jobs: Sequence[Job]) -> Waves[Any]:
        failures = {job.index: failure for job in jobs if (failure := self._no_room(job))}
        if failures:
            yield failures
        yield from self.scheduler.run([job for job in jobs if job.index not in failures])

    def _no_room(self, job: Job) -> Failure | None:
        if self.context is None or len(job.tokens) + job.answer <= self.context:
            return None
        more = " or more" if len(job.tokens) > 2 * self.context else ""  # its end may not have been counted
        return Failure(
            f"the prompt has {len(job.tokens)} tokens{more} and the answer needs {job.answer}, "
            f"but the model's context holds {self.context}"
        )
