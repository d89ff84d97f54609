import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from judgesmith.trees.build import shared_length
from judgesmith.trees.cache import PrefixCache
from judgesmith.trees.cached_attention import Pass, Store
from judgesmith.trees.tiles import Tiling

SEQUENCES = st.lists(st.integers(0, 2), min_size=1, max_size=12).map(lambda s: np.array(s, np.int32) * 255)


@given(st.lists(st.tuples(SEQUENCES, st.integers(0, 4), st.booleans()), max_size=30))
def test_a_slot_holds_its_own_prefix_for_as_long_as_it_is_claimed(jobs):
    cache, held, running = PrefixCache(32), {}, []
    for tokens, more, finish_one in jobs:
        if claimed := cache.claim(tokens, more, 32):
            slots, filled = claimed
            assert len(set(slots)) == len(tokens) + more
            assert filled < len(tokens)
            held |= {slot: tuple(tokens[: at + 1]) for at, slot in enumerate(slots) if at >= filled}
            cache.keep(tokens, slots)
            running.append((tokens, slots))
        else:
            assert running
        for own, slots in running:
            assert all(held[slot] == tuple(own[: at + 1]) for at, slot in enumerate(slots))
        if finish_one:
            cache.release(running.pop(0)[1])


@given(st.lists(SEQUENCES, max_size=10), SEQUENCES)
def test_the_longest_kept_prefix_is_found(kept, tokens):
    cache = PrefixCache(200)
    for each in kept:
        slots, _ = cache.claim(each, 0, 200)
        cache.keep(each, slots)
        cache.release(slots)
    longest = max((shared_length(each, tokens) for each in kept), default=0)
    assert cache.claim(tokens, 0, 200)[1] == min(longest, len(tokens) - 1)


@given(st.lists(SEQUENCES, min_size=1, max_size=8), st.integers(0, 7), st.integers(1, 9), st.integers(0, 50))
def test_each_new_token_sees_its_ancestors_and_nothing_else(sequences, earlier, queries, tile_cost):
    cache, claims = PrefixCache(100), []
    for tokens in sequences:
        claims.append(cache.claim(tokens, 0, 100))
        cache.keep(tokens, claims[-1][0])
    paths, filled = zip(*claims[earlier % len(claims) :], strict=True)
    plan = Pass(Store(100), paths, filled, Tiling(queries, tile_cost, 1))
    new = [
        path[: at + 1] for path, start in zip(paths, filled, strict=True) for at in range(start, len(path))
    ]
    at = plan.indices(torch.zeros(1))
    rows = [
        slots[np.pad(row == 0, (len(slots) - len(row), 0), constant_values=True)].tolist()
        for keys, mask in zip(at.rows, at.masks, strict=True)
        for slots, block in zip(keys.view(len(mask), -1).numpy(), mask.numpy(), strict=True)
        for row in block
    ]
    seen = [rows[query] for query in at.outputs]
    assert seen == [new[index].tolist() for index in plan.order]
    assert [seen[place] for place in plan.last] == [path.tolist() for path in paths]
    assert plan.positions.tolist() == [len(each) - 1 for each in seen]
    assert max(tile.queries.size for tile in plan.tiles) <= queries
