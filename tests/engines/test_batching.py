"""A result does not depend on what shares its batch, on what ran before, or on who else is calling."""

import re
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from judgesmith import Judge
from judgesmith.engines import EngineConfig, Query, Request, load_engine
from judgesmith.errors import InputError
from judgesmith.judges.batcher import Batcher
from judgesmith.models.hardware import precision
from judgesmith.trees import cached_attention, tiles
from tests import tiny

CANDIDATES = list(range(10, 30))
GPU = pytest.param("cuda", marks=pytest.mark.gpu)


def prompts(seed=0):
    """Three families under one opening, over several blocks; one is there twice, one inside another."""
    random = np.random.default_rng(seed)
    opening, *families = (random.integers(5, 300, count).tolist() for count in (20, 140, 3, 70))
    made = [
        opening + family + random.integers(5, 300, n).tolist() for family in families for n in (1, 30, 150)
    ]
    return [*made, made[1], made[2][:100]]


def load(folder, **options):
    return load_engine(str(folder), EngineConfig(**{"backend": "transformers", "dtype": "float32"} | options))


@torch.no_grad()
def assert_as_alone(engine, folder, sequences, tolerance=1e-4):
    plain = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    read = engine.logprobs([Query(tokens, CANDIDATES) for tokens in sequences])
    limits = [3 + 2 * index for index in range(len(sequences))]
    written = engine.generate([Request(*each) for each in zip(sequences, limits, strict=True)])
    for tokens, limit, logprobs, completion in zip(sequences, limits, read, written, strict=True):
        ids = torch.tensor([tokens])
        expected = plain(ids).logits[0, -1].log_softmax(-1)[CANDIDATES]
        assert logprobs == pytest.approx(expected.tolist(), abs=tolerance)
        text = plain.generate(ids, max_new_tokens=limit, do_sample=False)[0, len(tokens) :]
        assert completion.text == engine.chat.tokenizer.decode(text, skip_special_tokens=True)


@pytest.fixture(scope="module")
def lively(tmp_path_factory):
    """Untied and with large weights, so that what it writes depends on the whole prompt."""
    return tiny.save_tiny_base(
        tmp_path_factory.mktemp("lively"), tie_word_embeddings=False, initializer_range=0.2
    )


def counted(engine):
    """The tokens of each pass from now on."""
    passes = []
    embedding = engine.scheduler.runner.model.get_input_embeddings()
    embedding.register_forward_hook(lambda module, inputs, output: passes.append(inputs[0].numel()))
    return passes


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("mistral", {"sliding_window": 200}),  # some prompts fit the window, and the others run padded
        ("mixtral", {"num_local_experts": 2}),
        ("qwen2", {}),
        ("qwen3", {}),
        ("phi3", {"pad_token_id": 0}),
        ("granite", {"attention_multiplier": 0.3, "logits_scaling": 2.0}),
        ("gemma2", {}),
        ("diffllama", {}),  # calls its attention twice
        ("nemotron", {}),  # does not hand arguments on to it
    ],
)
def test_each_architecture_gives_what_it_gives_alone(kind, settings, tmp_path):
    tiny.save_tiny_base(tmp_path, kind, tie_word_embeddings=False, **settings)
    with load(tmp_path) as engine:
        assert_as_alone(engine, tmp_path, prompts()[:5])
    if precision("auto") == "bfloat16":  # and so with packed weights
        queries = [Query(tokens, CANDIDATES) for tokens in prompts()]
        exact, packed = (load(tmp_path, dtype=dtype).logprobs(queries) for dtype in ("float32", "bfloat16"))
        assert np.abs(np.subtract(exact, packed)).mean() < 0.02


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("cache_gib", [None, 1e-9, 0.0006])
def test_so_does_any_size_of_cache_cold_or_warm(lively, device, cache_gib):
    with load(lively, cache_gib=cache_gib, device=device) as engine:
        for seed in (0, 1, 0):
            assert_as_alone(engine, lively, prompts(seed), 1e-3)


def test_the_gpus_attention_gives_the_same_on_a_cpu(lively, monkeypatch):
    monkeypatch.setattr(cached_attention, "_by_products", cached_attention._fused)
    monkeypatch.setattr("judgesmith.engines.continuous.CPU", tiles.CUDA)
    with load(lively, device="cpu") as engine:
        assert_as_alone(engine, lively, prompts(), 1e-3)


def test_a_prefix_is_computed_once_within_a_call_and_across_calls(lively):
    with load(lively) as engine:
        passes, shared = counted(engine), list(range(5, 105))
        engine.logprobs([Query([*shared, last, 7], [1]) for last in (1, 2, 3)])
        engine.logprobs([Query([*shared, 4, 7], [1])])
        assert passes == [106, 2]


def test_a_verdict_after_feedback_computes_only_the_separator(tiny_judge):
    with Judge.load(tiny_judge, backend="transformers") as judge:
        passes = counted(judge.inner.engine)
        assert judge.judge([tiny.direct_rows([500])[0].case], feedback=True)[0].verdict.feedback
        assert passes[-1] <= 3


@pytest.mark.parametrize("backend", ["transformers", pytest.param("vllm", marks=pytest.mark.vllm)])
def test_callers_on_many_threads_get_their_own_results(lively, backend):
    with load(lively, backend=backend) as engine:

        def ask(tokens):
            return engine.generate([Request(tokens, 6)])[0], engine.logprobs([Query(tokens, CANDIDATES)])[0]

        sequences = prompts() + prompts(1)
        abandoned = engine.write([Request(tokens, 2 + 50 * n) for n, tokens in enumerate(prompts(2))])
        next(abandoned)
        abandoned.close()
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(ask, sequences))
        for (text, logprobs), (alone, expected) in zip(together, map(ask, sequences), strict=True):
            assert text == alone
            assert logprobs == pytest.approx(expected, abs=1e-3)
        assert len({text for text, _ in together}) > 10


def test_a_reading_passes_a_queue_of_writing_and_leaving_drops_the_rest(lively):
    with load(lively, cache_gib=0.001) as engine:
        engine.chat.stops = [10**6]
        writing = engine.write([Request([n] * 100, 2 if n == 5 else 100) for n in range(5, 50)])
        assert list(next(writing)) == [0]
        passes = counted(engine)
        engine.logprobs([Query([7, 8], [1])])
        assert len(passes) == 1
        writing.close()
        engine.logprobs([Query([9, 8], [1])])
        assert passes[1:] == [2]


def test_a_failed_pass_leaves_nothing_half_written_in_the_cache(lively):
    def out_of_memory(*arguments):
        raise MemoryError

    with load(lively) as engine:
        layer = engine.scheduler.runner.model.model.layers[0]
        with layer.register_forward_hook(out_of_memory), pytest.raises(MemoryError):
            engine.logprobs([Query(tokens, CANDIDATES) for tokens in prompts(5)])
        assert_as_alone(engine, lively, prompts(5), 1e-3)


def test_a_callers_autocast_does_not_reach_the_model(lively):
    with load(lively) as engine, torch.autocast("cpu", torch.bfloat16):
        (under,) = engine.logprobs([Query(prompts()[0], CANDIDATES)])
    assert [under] == load(lively).logprobs([Query(prompts()[0], CANDIDATES)])


def test_an_unknown_device_is_named(lively):
    with pytest.raises(InputError, match="device gpu0"):
        load(lively, device="gpu0")


def test_a_cancelled_request_stops_in_the_middle_of_its_feedback(tiny_judge):
    with Judge.load(tiny_judge, backend="transformers") as judge:
        batcher, submitted = Batcher(judge), Future()
        passes = counted(judge.inner.engine)
        model = judge.inner.engine.scheduler.runner.model
        model.register_forward_hook(lambda *_: submitted.result().cancel() and None)
        submitted.set_result(batcher.submit([tiny.direct_rows([500])[0].case], feedback=True))
        while batcher.busy:
            time.sleep(0.01)
        assert len(passes) == 1


@pytest.mark.skipif(precision("auto") != "bfloat16", reason="needs bfloat16 instructions")
def test_keys_with_a_large_offset_survive_bfloat16(tmp_path):
    rope = {"rope_type": "default", "rope_theta": 1e6}
    model = AutoModelForCausalLM.from_pretrained(
        tiny.save_tiny_base(tmp_path / "base", "qwen2", rope_parameters=rope)
    )
    for layer in model.model.layers:
        layer.self_attn.k_proj.bias.data[15::16] = 60  # where the rotation is slowest
        layer.self_attn.q_proj.bias.data[15::16] = 10
    model.save_pretrained(tmp_path / "base")
    queries = [Query(tokens, CANDIDATES) for tokens in prompts()]
    exact, ours = (
        load(tmp_path / "base", dtype=dtype).logprobs(queries) for dtype in ("float32", "bfloat16")
    )
    model = AutoModelForCausalLM.from_pretrained(tmp_path / "base", dtype=torch.bfloat16)
    logits = [model(torch.tensor([query.tokens])).logits[0, -1].float() for query in queries]
    stock = [row.log_softmax(-1)[CANDIDATES].tolist() for row in logits]
    assert np.abs(np.subtract(exact, ours)).mean() < 1.1 * np.abs(np.subtract(exact, stock)).mean()


def test_a_long_reading_is_not_starved_by_writing(lively):
    with load(lively, cache_gib=0.001) as engine:
        engine.chat.stops = [10**6]
        writing = engine.write([Request([n] * 50, 5 + n % 20) for n in range(5, 200)])
        next(writing)
        passes = counted(engine)
        engine.logprobs([Query([4] * 900, [1])])
        assert len(passes) <= 25


def test_a_padded_model_gives_verdicts_between_its_batches_of_writing(tmp_path):
    with load(tiny.save_tiny_base(tmp_path, "gemma2")) as engine:
        writing = engine.write([Request([n] * 50, 1) for n in range(5, 200)])
        next(writing)
        passes = counted(engine)
        engine.logprobs([Query([4, 5], [1])])
        assert passes == [2]


def test_a_forked_child_and_a_thread_that_outlives_the_main_one_can_use_an_engine(lively):
    script = f"""
import os, threading, torch
from judgesmith.engines import EngineConfig, Query, load_engine
torch.set_num_threads(1)
engine = load_engine({str(lively)!r}, EngineConfig(backend="transformers"))
def ask():
    print(len(engine.logprobs([Query([5, 6], [1])])), flush=True)
ask()
if not os.fork():
    ask()
    os._exit(0)
os.wait()
threading.Thread(target=lambda: (threading.main_thread().join(), ask(), engine.close())).start()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), "Traceback" in done.stderr) == (["1"] * 3, False)


def test_a_huge_row_is_refused_without_tokenizing_all_of_it(tiny_judge):
    with Judge.load(tiny_judge, backend="transformers") as judge:
        huge, small = judge.grade([{"response": "7" * 3_000_000}, {"response": "good"}], instruction="Task")
        count = int(re.search(r"has (\d+) tokens or more", huge.failure)[1])
        assert 2048 < count < 20_000
        assert small.verdict
