"""Choosing one request's tokens, with its own seed, limits and schema."""

from collections.abc import Callable
from typing import Any

import torch
from transformers import TopPLogitsWarper

from judgesmith.engines.base import Completion, Request
from judgesmith.models.chat import Chat


class Answer:
    """The state of one request while it is being decoded."""

    def __init__(
        self, request: Request, chat: Chat, device: torch.device, grammar_tokenizer: Callable[[], Any]
    ) -> None:
        self.request = request
        self.chat = chat
        self.tokens: list[int] = []
        self.ended = False
        self.random = torch.Generator(device).manual_seed(request.seed)
        self.grammar: Any = None
        if request.schema:
            from llguidance import LLMatcher

            grammar = LLMatcher.grammar_from_json_schema(
                request.schema, defaults={"whitespace_pattern": " ?"}
            )
            self.grammar = LLMatcher(grammar_tokenizer(), grammar, log_level=0)
            if self.grammar.is_error():
                raise ValueError(f"unusable JSON schema: {self.grammar.get_error()}")

    @property
    def done(self) -> bool:
        return self.ended or len(self.tokens) >= self.request.max_tokens

    def choose(self, logits: torch.Tensor, likeliest: int) -> int:
        """`likeliest` is the caller's to find, once for a whole batch."""
        if self.grammar:
            allowed = torch.frombuffer(bytearray(self.grammar.compute_logit_bias()), dtype=torch.uint8)
            logits = logits.masked_fill(allowed[: len(logits)].to(logits.device) == 0, -torch.inf)
        if self.request.temperature == 0:
            token = int(logits.argmax()) if self.grammar else likeliest
        else:
            logits = logits / self.request.temperature
            if self.request.top_p < 1:
                logits = TopPLogitsWarper(self.request.top_p)(None, logits[None])[0]
            token = int(torch.multinomial(logits.softmax(-1), 1, generator=self.random))
        if self.grammar:
            self.grammar.consume_token(token)
        self.tokens.append(token)
        stop = self.request.stop
        self.ended = token in self.chat.stops or bool(
            stop and stop in self._text(self.tokens[-len(stop.encode()) :])
        )
        return token

    def completion(self) -> Completion:
        text, stop = self._text(self.tokens), self.request.stop
        return Completion(text.split(stop)[0] if stop else text, cut=not self.ended)

    def _text(self, tokens: list[int]) -> str:
        return self.chat.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
