"""The timed ways of judging. Each is loaded once, then called with cases and a feedback length."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from judgesmith import Judge
from judgesmith.engines import Completion, Request
from judgesmith.formats import Format, TokenFormat
from judgesmith.formats.prometheus import PrometheusFormat
from judgesmith.models.hardware import named_device, precision
from judgesmith.models.packing import pack
from judgesmith.records import Case, PairCase
from judgesmith.trees.build import prefix_order, shared_length
from judgesmith.trees.cache import PrefixCache

_LEAST_TOKENS = 1200


class Contender(NamedTuple):
    run: Callable[[Sequence[Case], int], None]
    forget: Callable[[], object] = lambda: None
    """Empties its prefix cache."""


def both_orders(cases: Sequence[Case]) -> list[Case]:
    """Pairs that open with the same response are neighbours, which is best for a prefix cache."""
    if not isinstance(cases[0], PairCase):
        return list(cases)
    orders = [order for case in cases for order in (case, case.swapped())]
    return sorted(orders, key=lambda case: (case.prompt, case.response_a))


def judgesmith(folder: str, backend: str, options: str = "{}") -> Contender:
    """The public batch call. Only the ends of feedback are switched off, to hold its length."""
    judge = Judge.load(
        folder, backend=backend, dtype=precision("auto"), min_label_mass=0, **json.loads(options)
    )
    readout, runner = judge.inner, judge.inner.engine.scheduler.runner
    written = []
    if backend == "vllm":
        sampling = runner.sampling

        def endless(job):
            params = sampling(job)
            params.ignore_eos, params.stop, params.stop_token_ids = True, [], []
            return params

        runner.sampling = endless
    else:
        readout.engine.chat.stops = [readout.engine.chat.tokenizer.vocab_size]
        judge.grade(instruction="Load.", response="Loaded.")
        readout.engine.scheduler._thread.submit(partial(_touch, runner.batch.store)).result()
    write, (word,) = readout.engine.write, readout.tokens.chat.texts([" The"])

    def recorded(requests):
        """Feedback opens with a word, as a trained judge's does, and has no stop string."""
        for wave in write([Request(each.prompt + word, each.max_tokens) for each in requests]):
            written.extend(wave.values())
            yield {index: Completion(" The" + each.text, each.cut) for index, each in wave.items()}

    readout.engine.write = recorded

    def run(cases: Sequence[Case], feedback: int) -> None:
        readout.max_tokens = feedback
        judgments = judge.judge(cases, feedback=bool(feedback))
        if not all(each.verdict for each in judgments) or not all(each.cut for each in written):
            raise RuntimeError("a judgment failed, or its feedback ended early")

    def forget() -> None:
        if backend == "vllm":
            runner.llm.reset_prefix_cache()
        else:
            runner.batch.cache = PrefixCache(runner.batch.cache.capacity)

    return Contender(run, forget)


@torch.inference_mode()
def _touch(store) -> None:
    """vLLM takes its cache's memory while it loads, and ours on first use. So neither is timed."""
    for keys, values in store._layers.values():
        keys[:, 256:] = values[:, 256:] = 0


def prometheus_eval(folder: str, options: str = "{}") -> Contender:
    """The package's batch calls. It writes the feedback and one token for the verdict, and never retries."""
    from judgesmith.engines.vllm import OPTIONS  # first, as it sets the environment of a CPU build

    # isort: split
    import prometheus_eval as package
    from prometheus_eval.vllm import VLLM

    class Parseable(VLLM):
        verdict = ""

        def completions(self, prompts, use_tqdm, **params):
            return [text + self.verdict for text in super().completions(prompts, False, **params)]

    same = {
        key: OPTIONS[key]
        for key in ("enforce_eager", "kv_cache_memory_bytes", "block_size")
        if key in OPTIONS
    }
    model = Parseable(folder, dtype=precision("auto"), max_model_len=8192, **same | json.loads(options))
    layout = PrometheusFormat.installed()

    def run(cases: Sequence[Case], feedback: int) -> None:
        cases, suffix = both_orders(cases), "" if cases[0].reference else "_WO_REF"
        templates = (getattr(package, f"{kind}_PROMPT{suffix}") for kind in ("ABSOLUTE", "RELATIVE"))
        judge = package.PrometheusEval(model, *templates)
        common = {
            "instructions": [case.prompt for case in cases],
            "rubric": [layout._rubric(case) for case in cases],
            "reference_answers": [case.reference for case in cases],
            "params": {"max_tokens": feedback + 1, "temperature": 0, "ignore_eos": True},
        }
        if isinstance(cases[0], PairCase):
            model.verdict = "\n[RESULT] A"
            a, b = [case.response_a for case in cases], [case.response_b for case in cases]
            _, verdicts = judge.relative_grade(responses_A=a, responses_B=b, **common)
        else:
            model.verdict = "\n[RESULT] 3"
            _, verdicts = judge.absolute_grade(responses=[case.response for case in cases], **common)
        if None in verdicts:
            raise RuntimeError("the package retried")

    return Contender(run, model.model.reset_prefix_cache)


def _stock(folder: str, attention: str):
    options = {"dtype": precision("auto"), "device_map": named_device(), "attn_implementation": attention}
    return AutoModelForCausalLM.from_pretrained(folder, **options), AutoTokenizer.from_pretrained(folder)


def generate(folder: str, attention: str, for_scores: str, for_feedback: str) -> Contender:
    """`generate` on the published prompt, in batches of like length, with one token for the verdict."""
    model, tokenizer = _stock(folder, attention)
    layout = PrometheusFormat.installed()

    def run(cases: Sequence[Case], feedback: int) -> None:
        chats = [[{"role": "user", "content": layout.prompt(case)}] for case in both_orders(cases)]
        prompts = sorted(
            tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"], key=len
        )
        size = int(for_feedback if feedback else for_scores)
        while prompts:
            # Short prompts gain from a batch even where long ones do not.
            count = max(size, _LEAST_TOKENS // len(prompts[0]))
            batch, prompts = {"input_ids": prompts[:count]}, prompts[count:]
            inputs = tokenizer.pad(batch, padding_side="left", return_tensors="pt").to(model.device)
            length = {"min_new_tokens": feedback + 1, "max_new_tokens": feedback + 1}
            tokenizer.batch_decode(model.generate(**inputs, **length, do_sample=False)[:, -feedback - 1 :])

    return Contender(run)


def bare(folder: str, attention: str) -> Contender:
    """The tokens that we compute, on weights packed as ours, in full rows with no ancestors to attend to."""
    model, tokenizer = _stock(folder, attention)
    if model.device.type == "cpu":
        pack(model, trees_only=False)
    tokens = TokenFormat(Format(), tokenizer)

    @torch.inference_mode()
    def run(cases: Sequence[Case], feedback: int) -> None:
        cases = both_orders(cases)
        prompts = zip(tokens.prompts(cases), cases, strict=True)
        paths = [np.array(prompt + tokens.answer(case).lead, np.int32) for prompt, case in prompts]
        neighbours = pairwise([paths[0][:0], *(paths[index] for index in prefix_order(paths))])
        unique = np.concatenate([path[shared_length(before, path) :] for before, path in neighbours])
        rows = torch.tensor(unique[: len(unique) // len(paths) * len(paths)]).long().view(len(paths), -1)
        for batch in rows.to(model.device).split(3 if model.device.type == "cpu" else 16):
            model(batch, use_cache=False, logits_to_keep=1).logits.cpu()

    return Contender(run)
