"""The ten shops with the largest sales, joined with a table of their regions."""

import numpy as np

import pycompute as pc


def top_shops(sale_shops, sale_cents, shop_ids, shop_regions, count=10):
    """Rows of shop, total and region. Sales by a shop that is not in the table are left out."""
    shops, totals = pc.group_reduce(pc.asvector(sale_shops), pc.asvector(sale_cents))
    known, rows = pc.join(shops, shop_ids)
    pick = pc.views.permutation
    table = pc.views.zip(pick(shops, known), pick(totals, known), pick(shop_regions, rows))
    return pc.top_k(table, count, key=lambda row: row[1])[0].to_numpy().tolist()


def sample(sales=1_000_000, shops=5000):
    rng = np.random.default_rng(1)
    ids = rng.choice(10**6, shops, replace=False).astype(np.int32)
    sale_shops, cents = rng.choice(ids, sales), rng.integers(1, 10_000, sales, np.int32)
    listed = ids[: shops // 2]
    return sale_shops, cents, listed, rng.integers(0, 50, len(listed), np.uint8)


if __name__ == "__main__":
    for shop, total, region in top_shops(*sample()):
        print(f"shop {shop:6}  region {region:2}  {total / 100:10,.2f}")
