"""Examples a second: judgesmith's trainer beside stock SFTTrainer at each of its settings.

Both get the same tokens, model, precision, optimizer and examples in an update. judgesmith also
trains its bare-verdict leaf. Each contender has a process of its own, and its warm-up is not timed.
"""

import argparse
import os
import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from datasets import Dataset
from shapes import make_rows, save_7b_shape
from transformers import TrainerCallback
from trl import SFTConfig, SFTTrainer

from judgesmith.formats import Format, TokenFormat
from judgesmith.models.folders import load_tokenizer, locate
from judgesmith.models.hardware import keep_freed_memory, precision
from judgesmith.train import TrainConfig
from judgesmith.train.batches import Batch, make_batches
from judgesmith.train.examples import build_examples
from judgesmith.train.model import load_base
from judgesmith.train.trainer import CHECKPOINTING, JudgeTrainer, training_arguments
from judgesmith.trees.attention import IMPLEMENTATION

FLAT = "judgesmith-flat"  # no trees and one readout: shows how much of the gain is the trees'
RECOMPUTE = "+checkpointing"  # ends any contender's name
PEERS = ["padded:1:sdpa", "padded:1:eager", "padded:5:sdpa", "padding_free:2:sdpa", FLAT]
PEERS += ["judgesmith" + RECOMPUTE, "padded:1:sdpa" + RECOMPUTE]
QUIET = {"save_strategy": "no", "disable_tqdm": True}


class Clock(TrainerCallback):
    def __init__(self) -> None:
        self.ticks: list[float] = []

    def on_step_end(self, *args: object, **kwargs: object) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.ticks.append(time.perf_counter())


def stock_trainer(
    model, tokenizer, batches: list[Batch], setting: str, scratch: str, recompute: bool
) -> SFTTrainer:
    """`setting` is a layout, the examples in a forward pass and an attention, such as `padded:5:sdpa`."""
    layout, size, attention = setting.split(":")
    model.set_attn_implementation(attention)
    records = []
    for example in (example for batch in batches for example in batch):
        prompt, answer = example.prompt.tolist(), example.leaves[0].tokens.tolist()
        records.append(
            {"input_ids": prompt + answer, "completion_mask": [0] * len(prompt) + [1] * len(answer)}
        )
    args = SFTConfig(
        output_dir=scratch,
        use_cpu=not torch.cuda.is_available(),
        bf16=precision("auto") == "bfloat16",
        per_device_train_batch_size=int(size),
        gradient_accumulation_steps=len(batches[0]) // int(size),
        padding_free=layout == "padding_free",
        pad_to_multiple_of=None,
        completion_only_loss=True,
        max_length=None,
        num_train_epochs=1,
        learning_rate=1e-5,
        train_sampling_strategy="sequential",
        report_to="none",
        **{CHECKPOINTING: recompute} | QUIET,
    )
    return SFTTrainer(model, args, train_dataset=Dataset.from_list(records), processing_class=tokenizer)


def measure(contender: str, options: argparse.Namespace) -> tuple[float, float, float]:
    """Examples a second, peak GiB, and TFLOP/s: 6 for each weight and token computed, less recomputation."""
    keep_freed_memory()  # for all, as our training does it for itself
    recompute, contender = contender.endswith(RECOMPUTE), contender.removesuffix(RECOMPUTE)
    folder = locate(options.model)
    format = Format(readouts="feedback" if contender == FLAT else "both")
    tokens = TokenFormat(format, load_tokenizer(folder))
    config = TrainConfig(
        batch_size=options.batch,
        both_orders=False,
        gradient_checkpointing=recompute,
        max_length=8192,
        trainer=QUIET,
    )
    count = options.batch * (options.warmup + options.steps)
    shape = options.shared, options.responses, options.response, options.feedback
    rows = make_rows(tokens, options.mode, count, *shape)[:count]
    batches = make_batches(build_examples(rows, tokens, config), config, 1, 0)
    model = load_base(folder, config, torch.device("cpu"))
    with TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        if contender.startswith("judgesmith"):
            trees = contender == "judgesmith"
            model.set_attn_implementation(IMPLEMENTATION if trees else "sdpa")
            trainer = JudgeTrainer(
                model,
                training_arguments(config, Path(scratch), "benchmark", 0),
                batches=batches,
                validation=[],
                trees=trees,
                pass_tokens=options.pass_tokens,
                processing_class=tokens.chat.tokenizer,
            )
        else:
            trainer = stock_trainer(model, tokens.chat.tokenizer, batches, contender, scratch, recompute)
        computed = Counter()
        model.get_input_embeddings().register_forward_hook(
            lambda layer, inputs, output: computed.update({len(clock.ticks): inputs[0].numel()})
        )
        trainer.add_callback(clock := Clock())
        trainer.train()
    if len(clock.ticks) != options.warmup + options.steps:
        raise RuntimeError(f"{contender} made {len(clock.ticks)} updates, so it did other work")
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    peak = torch.cuda.max_memory_allocated() if torch.cuda.is_available() else resident
    seconds = clock.ticks[-1] - clock.ticks[options.warmup - 1]
    weights = model.base_model.num_parameters(exclude_embeddings=True)
    operations = 6 * weights * sum(count for step, count in computed.items() if step >= options.warmup)
    return options.batch * options.steps / seconds, peak / 2**30, operations / seconds / 1e12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--random-7b-layers", type=int, help="instead, this many random layers of 7B width")
    parser.add_argument("--mode", choices=["direct", "pairwise"], default="direct")
    parser.add_argument("--peers", nargs="*", default=PEERS)
    sizes = {"shared": 650, "responses": 5, "response": 250, "feedback": 130}
    counts = {"batch": 10, "warmup": 1, "steps": 2, "pass-tokens": TrainConfig().pass_tokens}
    for name, default in (sizes | counts).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()

    results = {}
    with TemporaryDirectory() as folder:
        if options.random_7b_layers:
            save_7b_shape(Path(folder), options.random_7b_layers)
            torch.cuda.empty_cache()
            options.model = folder
        print("| trainer | examples a second | peak GiB | TFLOP/s |\n|---|---|---|---|")
        for contender in ["judgesmith", *options.peers]:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                results[contender], peak, flops = process.submit(measure, contender, options).result()
            print(f"| {contender} | {results[contender]:.3f} | {peak:.1f} | {flops:.3g} |", flush=True)
    if stock := [rate for name, rate in results.items() if not name.startswith("judgesmith")]:
        print(f"\n{results['judgesmith'] / max(stock):.2f}x SFTTrainer at its best")


if __name__ == "__main__":
    main()
