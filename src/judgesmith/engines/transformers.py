"""The engine that runs a model with transformers, on a GPU if there is one."""

import gc
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from judgesmith.engines import padded
from judgesmith.engines.base import EngineConfig, Query, Request
from judgesmith.engines.continuous import ContinuousBatch
from judgesmith.engines.decoding import Answer
from judgesmith.engines.likelihood import tail_logprobs
from judgesmith.engines.local import LocalEngine
from judgesmith.engines.scheduler import Job, Runner, Scheduler, Tail
from judgesmith.models.folders import adapter_config, weights_folder
from judgesmith.models.hardware import keep_freed_memory, named_device, precision
from judgesmith.models.packing import pack
from judgesmith.trees import attention, cached_attention
from judgesmith.trees.build import plan_passes

_CPU_CACHE_BYTES = 2**31
_MOST_CACHED_TOKENS = 2**18
_PADDED_ANSWERS = 16
_PADDED_WAITING = 256


class TransformersEngine(LocalEngine):
    def __init__(self, model: str, config: EngineConfig) -> None:
        super().__init__(model, config)
        # Under a launcher, each process keeps to its own GPU.
        rank = os.environ.get("LOCAL_RANK") if torch.cuda.is_available() else None
        chosen = config.device or (rank and f"cuda:{rank}")
        self.device = named_device(chosen)
        self.device_map = "auto" if self.device.type == "cuda" and not chosen else self.device
        self.dtype = precision(config.dtype, self.device)
        self.scheduler = Scheduler(TransformersRunner(self))


class TransformersRunner(Runner):
    """Jobs join the continuous batch. Those that it cannot take are set aside and run in whole passes."""

    def __init__(self, engine: TransformersEngine) -> None:
        self.engine = engine
        self.pass_tokens = 8192 if engine.device.type == "cuda" else 1024
        self._aside: list[Job] = []

    @cached_property
    def model(self) -> Any:
        engine = self.engine
        if on_cpu := engine.device.type == "cpu":
            keep_freed_memory()
        model = AutoModelForCausalLM.from_pretrained(
            weights_folder(engine.folder),
            dtype=engine.dtype,
            device_map=engine.device_map,
            trust_remote_code=False,
        )
        if adapter_config(engine.folder):
            from peft import PeftModel

            # Left unmerged: folding small updates into bfloat16 weights would round them away.
            model = PeftModel.from_pretrained(model, engine.folder).get_base_model()
        elif on_cpu and engine.dtype == precision("auto", engine.device) and attention.longest_tree(model):
            pack(model)
        # A fresh config drops the model's own sampling defaults.
        stops = engine.chat.stops
        model.generation_config = GenerationConfig(eos_token_id=stops, pad_token_id=stops[0])
        self._plain_attention = model.config._attn_implementation
        self._longest_tree = attention.longest_tree(model)
        return model.eval()

    @cached_property
    def batch(self) -> ContinuousBatch:
        model, config = self.model, self.model.config.get_text_config()
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        token_bytes = 2 * config.num_hidden_layers * heads * width * model.dtype.itemsize
        room = (
            torch.cuda.mem_get_info(model.device)[0] / 4 if model.device.type == "cuda" else _CPU_CACHE_BYTES
        )
        wanted = self.engine.config.cache_gib
        capacity = wanted * 2**30 / token_bytes if wanted else min(room / token_bytes, _MOST_CACHED_TOKENS)
        return ContinuousBatch(model, int(capacity), self.pass_tokens)

    @cached_property
    def _grammar_tokenizer(self) -> Any:
        from llguidance.hf import from_tokenizer

        chat, size = self.engine.chat, self.model.get_output_embeddings().out_features
        return from_tokenizer(chat.tokenizer, n_vocab=size, eos_token=chat.end_of_turn[-1])

    def admit(self, job: Job, longest: int) -> bool:
        if isinstance(job.ask, Tail) or not self._is_tree(job):
            if room := len(self._aside) < _PADDED_WAITING:
                self._aside.append(job)
            return room
        answer = self._answer(job.ask) if isinstance(job.ask, Request) else None
        return self.batch.admit(job, min(longest, self._longest_tree), answer)

    @torch.inference_mode()
    def step(self) -> Iterator[tuple[Job, Any]]:
        if "batch" in vars(self) and self.batch.running:
            self._attend(cached_attention.IMPLEMENTATION)
            yield from self.batch.step()
        if self._aside:
            kind = type(self._aside[0].ask)
            # Longest first: batches pad least, and a lack of memory shows at once.
            jobs = sorted(
                (job for job in self._aside if type(job.ask) is kind), key=lambda job: -len(job.tokens)
            )
            for job, result in zip(jobs, self._first_of(jobs), strict=False):
                self._aside.remove(job)
                yield job, result

    def drop(self, job: Job) -> None:
        if job in self._aside:
            self._aside.remove(job)
        else:
            self.batch.drop(job)

    def reset(self) -> None:
        self._aside.clear()
        vars(self).pop("batch", None)

    def close(self) -> None:
        self.reset()
        if vars(self).pop("model", None) is not None:
            gc.collect()
            torch.cuda.empty_cache()

    def _first_of(self, jobs: Sequence[Job]) -> Sequence[Any]:
        """The results of as many of these jobs, which are of one kind, as run together."""
        tokens, asks = [job.tokens for job in jobs], list[Any](job.ask for job in jobs)
        trees = isinstance(asks[0], Tail) and self._is_tree(jobs[0])
        self._attend(attention.IMPLEMENTATION if trees else self._plain_attention)
        if isinstance(asks[0], Tail):
            return tail_logprobs(
                self.model, tokens, [ask.start for ask in asks], self.pass_tokens, trees=trees
            )
        if isinstance(asks[0], Query):
            count = len(plan_passes(tokens, self.pass_tokens, trees=False)[0])
            return padded.read(self.model, tokens[:count], asks[:count])
        answers = [self._answer(ask) for ask in asks[:_PADDED_ANSWERS]]
        return padded.write(self.model, tokens[:_PADDED_ANSWERS], answers)

    def _is_tree(self, job: Job) -> bool:
        _ = self.model
        return len(job.tokens) + job.answer <= self._longest_tree

    def _answer(self, request: Request) -> Answer:
        return Answer(request, self.engine.chat, self.model.device, lambda: self._grammar_tokenizer)

    def _attend(self, implementation: str) -> None:
        if self.model.config._attn_implementation != implementation:
            self.model.set_attn_implementation(implementation)
