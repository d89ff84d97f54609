"""One forward pass over several sequences, with logits only at the positions asked for."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from judgesmith.trees.attention import BLOCK, IMPLEMENTATION, Ancestry
from judgesmith.trees.build import Indices, Tokens, build_tree


def logits_at(
    model: Any, sequences: Sequence[Tokens], positions: Sequence[Indices], *, wrapper: Any = None
) -> torch.Tensor:
    """A row of float32 logits for each position of each sequence, in order.

    The sequences run as a tree if the model's attention is set to it, and otherwise as a padded
    batch. `wrapper` is the DDP or FSDP module to call in the model's place.
    """
    device = model.device
    if model.config.get_text_config()._attn_implementation == IMPLEMENTATION:
        tree = build_tree(sequences)
        size = len(tree.tokens)
        # FlexAttention's kernels want whole blocks. Each padding token sees only itself.
        padding = np.arange(size, size + (-size % BLOCK if device.type == "cuda" else 0))
        inputs = {
            "input_ids": torch.tensor(np.pad(tree.tokens, (0, len(padding))), device=device)[None],
            "position_ids": torch.tensor(np.pad(tree.depths, (0, len(padding))), device=device)[None],
            "ancestry": Ancestry(torch.tensor(np.concatenate([tree.ends, padding + 1]))),
        }
        nodes = [path[wanted] for path, wanted in zip(tree.paths, positions, strict=True)]
    else:
        # Padding on the right needs no mask: no real token looks ahead.
        batch = pad_sequence([torch.from_numpy(sequence).long() for sequence in sequences], batch_first=True)
        inputs = {"input_ids": batch.to(device)}
        nodes = [row * batch.shape[1] + wanted for row, wanted in enumerate(positions)]
    with only_at(model, np.concatenate(nodes)):
        return (model if wrapper is None else wrapper)(**inputs, use_cache=False).logits[0].float()


def only_at(model: Any, places: Indices) -> AbstractContextManager[Any]:
    """Within this, the model's head sees only these places of the flattened batch."""
    index = torch.tensor(places, device=model.device)

    def keep(head: torch.nn.Module, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        return arguments[0].flatten(0, 1)[index.to(arguments[0].device)][None]

    return model.get_output_embeddings().register_forward_pre_hook(keep)


def exact_logits(model: Any, tokens: Iterable[int]) -> AbstractContextManager[Any]:
    """Within this, these tokens' logits are computed in float32: bfloat16 rounds one of 20 to an eighth."""
    rows = sorted(set(tokens))

    def recompute(head: Any, arguments: tuple[torch.Tensor], logits: torch.Tensor) -> torch.Tensor:
        if not rows or head.weight.is_meta:  # an offloaded head has no weights between its calls
            return logits
        weight, bias = head.weight[rows].float(), None if head.bias is None else head.bias[rows].float()
        logits = logits.float()
        logits[..., rows] = torch.nn.functional.linear(arguments[0].to(weight), weight, bias).to(
            logits.device
        )
        return logits

    return model.get_output_embeddings().register_forward_hook(recompute)
