"""TPC-H's queries 1 and 3 on Parquet files.

Run it with a folder that has lineitem.parquet, orders.parquet and customer.parquet, or with none for made-up
tables that have the benchmark's columns. It needs pyarrow.
"""

import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet as pq

import pycompute as pc
from pycompute import views

LAST_SHIPPED, REPORT_DAY = np.datetime64("1998-09-02"), np.datetime64("1995-03-15")


def load(path, names):
    """Columns on the device. Text becomes codes, in the order of the labels in `labels[name]`."""
    table, columns, labels = pq.read_table(path, columns=names), {}, {}
    for name in names:
        column, short = table[name], name.partition("_")[2]
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            labels[short] = sorted(column.unique().to_pylist())
            column = pa.compute.index_in(column, pa.array(labels[short], column.type)).cast(pa.uint8())
        elif pa.types.is_decimal(column.type):
            column = column.cast(pa.float64())
        columns[short] = pc.asvector(column.to_numpy())
    return SimpleNamespace(**columns, labels=labels)


def query_1(items, last=LAST_SHIPPED):
    """The pricing summary for each return flag and line status."""
    quantity, price, discount = items.quantity, items.extendedprice, items.discount
    net = views.transform(views.zip(price, discount), lambda p, d: p * (1 - d))
    charge = views.transform(views.zip(net, items.tax), lambda p, t: p * (1 + t))
    # The filter keeps nearly every row, so it is quicker as a part of the key.
    keys = views.zip(items.shipdate <= last, items.returnflag, items.linestatus)
    columns = quantity, price, net, charge, quantity, price, discount, quantity
    keys, totals = pc.group_reduce(keys, columns, ("sum",) * 4 + ("mean",) * 3 + ("count",))
    flags, statuses = items.labels["returnflag"], items.labels["linestatus"]
    rows = views.zip(keys, *totals).to_numpy().tolist()
    return [(flags[f], statuses[s], *row) for (is_kept, f, s), *row in rows if is_kept]


def query_3(items, orders, customers, segment="BUILDING", day=REPORT_DAY):
    """The ten unshipped orders with the most revenue."""
    code = customers.labels["mktsegment"].index(segment)
    buyers = pc.copy_if(customers.custkey, mask=customers.mktsegment == code)
    chosen = pc.isin(orders.custkey, buyers) & (orders.orderdate < day)
    early = pc.copy_if(views.zip(orders.orderkey, orders.orderdate, orders.shippriority), mask=chosen)
    late = pc.copy_if(
        views.zip(items.orderkey, items.extendedprice, items.discount), mask=items.shipdate > day
    )
    item, order = pc.join(late["f0"], early["f0"])
    revenue = views.transform(views.permutation(late, item), lambda row: row[1] * (1 - row[2]))
    order, revenue = pc.group_reduce(order, revenue)
    rows = views.transform(
        views.zip(views.permutation(early, order), revenue), lambda o, r: (o[0], r, o[1], o[2])
    )
    best, _ = pc.top_k(rows, min(10, len(rows)), key=lambda row: (row[1], day - row[2]))
    return best.to_numpy().tolist()


def run(folder):
    item = "orderkey returnflag linestatus quantity extendedprice discount tax shipdate"
    items = load(folder / "lineitem.parquet", [f"l_{name}" for name in item.split()])
    orders = load(folder / "orders.parquet", ["o_orderkey", "o_custkey", "o_orderdate", "o_shippriority"])
    customers = load(folder / "customer.parquet", ["c_custkey", "c_mktsegment"])
    return query_1(items), query_3(items, orders, customers)


def write_sample(folder, orders=150_000):
    rng, buyers = np.random.default_rng(1), orders // 10
    keys, dates = 4 * np.arange(orders) + 1, np.datetime64("1992-01-01") + rng.integers(0, 2406, orders)
    order = np.repeat(np.arange(orders), rng.integers(1, 8, orders))
    n, today = len(order), np.datetime64("1995-06-17")
    shipped, quantity = dates[order] + rng.integers(1, 122, n), rng.integers(1, 51, n).astype(float)
    segments = ["AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"]
    tables = {
        "customer": {"c_custkey": np.arange(buyers), "c_mktsegment": rng.choice(segments, buyers)},
        "orders": {
            "o_orderkey": keys,
            "o_custkey": rng.integers(0, buyers, orders),
            "o_orderdate": dates,
            "o_shippriority": np.zeros(orders, np.int32),
        },
        "lineitem": {
            "l_orderkey": keys[order],
            "l_returnflag": np.where(
                shipped + rng.integers(1, 31, n) > today, "N", rng.choice(["A", "R"], n)
            ),
            "l_linestatus": np.where(shipped > today, "O", "F"),
            "l_quantity": quantity,
            "l_extendedprice": quantity * rng.integers(90_000, 200_000, n) / 100,
            "l_discount": rng.integers(0, 11, n) / 100,
            "l_tax": rng.integers(0, 9, n) / 100,
            "l_shipdate": shipped,
        },
    }
    for name, columns in tables.items():
        pq.write_table(pa.table(columns), folder / f"{name}.parquet")
    return folder


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        for result in run(Path(sys.argv[1]) if sys.argv[1:] else write_sample(Path(empty))):
            print(*result, sep="\n", end="\n\n")
