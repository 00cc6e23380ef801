"""The sequential network with no shortcut: a neuron for every pixel and segment, each visited every time."""

import numpy as np

from latticeseg.jit.compiler import kernel


@kernel(allocates=True)
def dense_hopfield(
    labels: np.ndarray, size_weight: float, boundary_weight: float, iterations: int
) -> np.ndarray:
    """Eq. 1 of the second paper on labels from 0. Compiled, so that only sparseness is compared."""
    height, width = labels.shape
    segments = labels.max() + 1
    outputs = np.zeros((height + 2, width + 2, segments), np.float32)
    for y in range(height):
        for x in range(width):
            outputs[y + 1, x + 1, labels[y, x]] = 1
    labels, growth, around = labels.copy(), np.zeros(segments), np.empty(segments, np.float32)
    for _ in range(iterations):
        settled = True
        for phase in range(4):
            for y in range(phase // 2, height, 2):
                for x in range(phase % 2, width, 2):
                    around[:] = 0
                    for dy in range(3):
                        for dx in range(3):
                            if dy != 1 or dx != 1:
                                for i in range(segments):
                                    around[i] += outputs[y + dy, x + dx, i]
                    a = best = labels[y, x]
                    lowest = 0.0
                    for b in range(segments):
                        change = 4 * boundary_weight * (around[a] - around[b])
                        change += 2 * size_weight * (growth[b] - growth[a] + 1)
                        if b != a and around[b] > 0 and change < lowest:
                            best, lowest = b, change
                    if best != a:
                        outputs[y + 1, x + 1, a], outputs[y + 1, x + 1, best] = 0, 1
                        growth[a] -= 1
                        growth[best] += 1
                        labels[y, x], settled = best, False
        if settled:
            break
    return labels
