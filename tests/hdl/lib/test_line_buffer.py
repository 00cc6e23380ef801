import numpy as np
import pytest

from latticeseg_hdl.lib.line_buffer import LineBuffer


@pytest.mark.parametrize("capacity", [1, 5, 8, 256])
def test_words_come_out_in_order_two_clocks_after_their_pop(clocked, capacity):
    rng, rows, held, fullest = np.random.default_rng(capacity), [], 0, 0
    for clock in range(8 * capacity + 100):
        # It fills and drains in turn, and a full buffer takes a word in the clock of a pop.
        filling = clock // (2 * capacity + 10) % 2 == 0
        pop = held > 0 and rng.random() < (0.2 if filling else 0.9)
        push = held - pop < capacity and rng.random() < (0.9 if filling else 0.2)
        held += push - pop
        fullest = max(fullest, held)
        rows.append((push, int(rng.integers(4096)), pop))
    buffer = LineBuffer(12, capacity)
    seen = clocked(buffer, [buffer.push, buffer.i, buffer.pop], [*rows, *[(0, 0, 0)] * 2], [buffer.o])
    popped = [seen[clock + 2][0] for clock, (_, _, pop) in enumerate(rows) if pop]
    assert fullest == capacity and len(popped) > 2 * capacity
    assert popped == [word for push, word, _ in rows if push][: len(popped)]
