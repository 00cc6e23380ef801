"""Shorter forms of a word that takes only some of its values, for keeping it in RAM."""

import dataclasses
import functools
import itertools
import operator
from collections.abc import Collection, Sequence
from typing import Self

from amaranth import Cat, Value

from latticeseg_hdl.lib.arithmetic import lookup, widen


@dataclasses.dataclass(frozen=True)
class Code:
    """Turns a word of `width` bits into one of `bits`, and back, with no register. This one is plain."""

    width: int

    @property
    def bits(self) -> int:
        return self.width

    def pack(self, word: Value) -> Value:
        return word

    def unpack(self, packed: Value) -> Value:
        return packed


@dataclasses.dataclass(frozen=True)
class ListedCode(Code):
    """For a few `words`. One is packed as the XOR of the `keys` of its set bits, and unpacked by a table."""

    words: tuple[int, ...]
    keys: tuple[int, ...]

    @classmethod
    def of(cls, width: int, words: Collection[int], order: Sequence[int]) -> Self:
        """Each bit, in `order`, gets the least key that tells apart the words that differ in no later bit."""
        keys, undecided = [0] * width, {a ^ b for a, b in itertools.combinations(words, 2)}
        for done, bit in enumerate(order, 1):
            later = sum(1 << each for each in order[done:])
            decided = {difference for difference in undecided if not difference & later}
            taken = {_hashed(difference, keys) for difference in decided}
            keys[bit] = next(key for key in itertools.count() if key not in taken)
            undecided -= decided
        return cls(width, tuple(sorted(words)), tuple(keys))

    @property
    def bits(self) -> int:
        return max(self.keys).bit_length()

    def pack(self, word: Value) -> Value:
        return Cat(
            functools.reduce(operator.xor, (word[n] for n, key in enumerate(self.keys) if key >> bit & 1))
            for bit in range(self.bits)
        )

    def unpack(self, packed: Value) -> Value:
        words = {_hashed(word, self.keys): word for word in self.words}
        return widen(lookup([words.get(code, 0) for code in range(2**self.bits)], packed), self.width)


def _hashed(word: int, keys: Sequence[int]) -> int:
    return functools.reduce(operator.xor, (key for n, key in enumerate(keys) if word >> n & 1), 0)
