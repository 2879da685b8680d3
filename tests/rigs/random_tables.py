"""Writes orders.csv and lineitem.csv for mb join: random_tables.py SEED ORDERS ITEMS LABELS.

They have duplicate, empty, text and extreme keys, empty dates and prices, and prices of either sign
that are large enough for their sums to pass 64 bits."""

import random
import sys

seed, orders, items, labels = map(int, sys.argv[1:])
rng = random.Random(seed)
keys = ["", "NULL", "0", "A-1", str(2**63 - 1), str(2**64 - 1)]
keys += [str(rng.getrandbits(rng.choice([12, 63]))) for _ in range(orders)]


def key():
    return rng.choice(keys[:9] if rng.random() < 0.1 else keys)


with open("orders.csv", "w") as out:
    print("o_orderkey,o_orderdate,o_orderpriority", file=out)
    for _ in range(orders):
        date = rng.choice(["", "1997-05-01", "1997-05-02", "1998-08-02"])
        print(f"{key()},{date},p{rng.randrange(labels)}", file=out)
with open("lineitem.csv", "w") as out:
    print("l_orderkey,l_extendedprice,l_shipmode", file=out)
    for _ in range(items):
        price = rng.choice(["", "0.01", "-7.25", "99999999999999.99", "-88888888888888.88"])
        print(f"{key()},{price},m{rng.randrange(labels)}", file=out)
