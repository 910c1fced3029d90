"""The ten shops with the largest sales, joined with a table of their regions."""

import numpy as np

import pycompute as pc


def top_shops(sale_shops, sale_cents, shop_ids, shop_regions, count=10):
    """Rows of shop, total and region. Sales by a shop that is not in the table are left out."""
    shop_ids, shop_regions = pc.sort_by_key(pc.Vector(shop_ids), pc.Vector(shop_regions))
    shops, totals = pc.reduce_by_key(*pc.sort_by_key(pc.Vector(sale_shops), pc.Vector(sale_cents)))

    known = pc.copy_if(pc.views.zip(shops, totals), mask=pc.binary_search(shop_ids, shops))
    best, _ = pc.top_k(known, count, key=lambda row: row[1])
    regions = pc.gather(shop_regions, pc.lower_bound(shop_ids, best["f0"]))
    return pc.views.zip(best["f0"], best["f1"], regions).to_numpy().tolist()


def sample(sales=1_000_000, shops=5000):
    rng = np.random.default_rng(1)
    ids = rng.choice(10**6, shops, replace=False).astype(np.int32)
    sale_shops, cents = rng.choice(ids, sales), rng.integers(1, 10_000, sales, np.int32)
    listed = ids[: shops // 2]
    return sale_shops, cents, listed, rng.integers(0, 50, len(listed), np.uint8)


if __name__ == "__main__":
    for shop, total, region in top_shops(*sample()):
        print(f"shop {shop:6}  region {region:2}  {total / 100:10,.2f}")
