"""Prints a CSV table for mb groupby: random_groups.py SEED ROWS VALUES.

Each key column has about VALUES values. All columns but `row` have NULLs, and where `few` is 3, every
number is NULL. The empty text is written as "", which Parquet keeps apart from NULL."""

import random
import sys

seed, rows, values = map(int, sys.argv[1:])
rng = random.Random(seed)
extremes = [0, 1, -1, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63), 2**63 - 2]
prefix = "https://example.org/" + "a/" * rng.randrange(1, 60)


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def letters(most: int) -> str:
    return "".join(rng.choices("ab", k=rng.randrange(most + 1)))


keys = {
    "few": ["1", "2", "3"],
    "narrow": [str(n) for n in extremes[:5]] + [str(rng.randrange(-values, values)) for _ in range(values)],
    "wide": [str(n) for n in extremes] + [str(rng.getrandbits(20) << rng.choice([0, 32, 43])) for _ in range(values)],
    "price": [f"{rng.randrange(-values, values) / 4:.2f}" for _ in range(values)],
    "short": [quoted(letters(9)) for _ in range(values)],
    "long": [quoted(text) for text in ("", "é,\n\"", "=1+1", "x" * 5000, "x" * 5001)]
    + [quoted(rng.choice([prefix, ""]) + letters(40)) for _ in range(values)],
}
print("row", *keys, "small,huge,money,real", sep=",")
for row in range(rows):
    labels = [rng.choice(choices) for choices in keys.values()]
    numbers = [
        str(rng.randrange(-1000, 1000)),
        str(rng.choice(extremes + [2**63 - 1] * 4)),
        f"{rng.randrange(-(10**14), 10**14)}.{rng.randrange(1000):03}",
        f"{rng.uniform(-1, 3) * 10 ** rng.randrange(-3, 4):.17e}",
    ]
    fields = labels + ([""] * len(numbers) if labels[0] == "3" else numbers)
    print(row, *("" if rng.random() < 0.1 else field for field in fields), sep=",")
