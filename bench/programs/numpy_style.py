"""Every program as NumPy code.

The other array libraries inherit these, and replace what they say otherwise.
"""

import numpy as np

from bench.programs.tpch_schema import BUILDING, LAST_SHIPPED, QUERY_1, QUERY_3, REPORT_DAY, tables

RATE, VOLATILITY = 0.02, 0.3
EPSILON = 1e-5
HEAT_STEPS, DIFFUSION = 10, 0.2
DIMENSIONS, CLUSTERS, KMEANS_ROUNDS = 16, 64, 5
DAMPING, RANK_ROUNDS = 0.85, 10
COMPONENTS = 8


class Library:
    """What the benchmark needs of a contender, beside its programs."""

    upload = download = staticmethod(np.asarray)

    def load(self, method, arrays):
        own = getattr(self, f"load_{method}", None)
        return own(*arrays) if own else [self.upload(each) for each in arrays]

    def compiled(self, function):
        return function

    def start(self, results):
        """Have the work behind these results enqueued."""

    def finish(self, results=()):
        pass


class NumPyStyle(Library):
    xp = np

    def scale_and_add(self, a, b, i):
        return a * i + b

    def formula(self, a, b, c):
        return (a * b + c * 2 - a / (b + 1)).sum()

    def _normal_cdf(self, d):
        """Abramowitz and Stegun, 26.2.17."""
        k = 1 / (1 + 0.2316419 * abs(d))
        series = k * (
            0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
        )
        tail = 0.3989422804014327 * self.xp.exp(-0.5 * d * d) * series
        return self.xp.where(d > 0, 1 - tail, tail)

    def black_scholes(self, price, strike, years):
        xp, cdf = self.xp, self._normal_cdf
        spread = VOLATILITY * xp.sqrt(years)
        d1 = (xp.log(price / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / spread
        return price * cdf(d1) - strike * xp.exp(-RATE * years) * cdf(d1 - spread)

    def row_sums(self, x):
        return x.sum(axis=1)

    def column_sums(self, x):
        return x.sum(axis=0)

    def softmax(self, x):
        e = self.xp.exp(x - x.max(axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True)

    def layer_norm(self, x, weight, bias):
        mean, variance = x.mean(axis=1, keepdims=True), x.var(axis=1, keepdims=True)
        return (x - mean) / self.xp.sqrt(variance + EPSILON) * weight + bias

    def standardise(self, x):
        return (x - x.mean(axis=0)) / x.std(axis=0)

    def row_cumsums(self, x):
        return x.cumsum(axis=1)

    def row_sorts(self, x):
        return self.xp.sort(x, axis=1)

    def row_tops(self, x):
        return np.sort(np.partition(x, -8, axis=1)[:, -8:], axis=1)[:, ::-1]

    def transposed(self, x):
        return x.T.copy()

    def stencil(self, u):
        return 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

    def median(self, x):
        return self.xp.median(x)

    def top_100(self, x):
        return self.xp.sort(self.xp.partition(x, -100)[-100:])[::-1]

    def select(self, x):
        return x[x > 1]

    def matmul(self, a, b):
        return a @ b

    # Groups. A library is told that int32 keys are dense, and may leave empty groups in.

    def _codes(self, keys):
        """Codes from 0 up, and the key of each, or None if the keys are their own codes."""
        return (keys, None) if keys.dtype == self.xp.int32 else self.group_factorize(keys)

    def group_sum(self, keys, values):
        codes, distinct = self._codes(keys)
        return distinct, self.xp.bincount(codes, values)

    def group_four_aggregates(self, keys, values):
        xp, (codes, distinct) = self.xp, self._codes(keys)
        sums, counts = xp.bincount(codes, values), xp.bincount(codes)
        least, greatest = (xp.full(len(sums), start, values.dtype) for start in (np.inf, -np.inf))
        xp.minimum.at(least, codes, values)
        xp.maximum.at(greatest, codes, values)
        return distinct, sums, sums / counts, least, greatest

    def group_count(self, keys):
        return self.xp.unique(keys, return_counts=True)

    def group_factorize(self, keys):
        return self.xp.unique(keys, return_inverse=True)[::-1]

    def group_join(self, left, right):
        order = right.argsort()
        ordered = right[order]
        places = self.xp.searchsorted(ordered, left).clip(max=len(right) - 1)
        rows = self.xp.where(ordered[places] == left)[0]
        return rows, order[places[rows]]

    def group_isin(self, keys, values):
        return self.xp.isin(keys, values)

    def group_atomic_add(self, keys, values, bins):
        bins.fill(0)
        self.xp.add.at(bins, keys, values)
        return bins

    # Applications

    def _copy(self, x):
        return x.copy()

    def _heated(self, u):
        centre = u[1:-1, 1:-1]
        return centre + DIFFUSION * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre)

    def heat(self, start):
        u, new = self._copy(start), self._copy(start)
        for _ in range(HEAT_STEPS):
            new[1:-1, 1:-1] = self._heated(u)
            u, new = new, u
        return u

    def _sums_by_label(self, labels, points):
        members = (labels[:, None] == self.xp.arange(CLUSTERS)).astype(points.dtype)
        return members.T @ points, members.sum(axis=0)

    def kmeans(self, points, centres):
        for _ in range(KMEANS_ROUNDS):
            labels = ((centres * centres).sum(axis=1) - points @ (2 * centres).T).argmin(axis=1)
            sums, counts = self._sums_by_label(labels, points)
            centres = sums / counts[:, None]
        return centres

    def load_pagerank(self, column, start, links_out):
        from scipy.sparse import csr_array

        n = len(links_out)
        return csr_array((np.ones(len(column), links_out.dtype), column, start), (n, n)), links_out

    def _gathered(self, links, shares):
        return links @ shares

    def pagerank(self, links, links_out):
        xp, n = self.xp, len(links_out)
        rank = xp.full_like(links_out, 1 / n)
        for _ in range(RANK_ROUNDS):
            idle = xp.where(links_out == 0, rank, 0).sum()  # A page without links gives its rank to all.
            gathered = self._gathered(links, rank / links_out.clip(min=1))
            rank = (1 - DAMPING + DAMPING * idle) / n + DAMPING * gathered
        return rank

    def equalise(self, image):
        below = self.xp.bincount(image.ravel(), minlength=256).cumsum()
        return (below * 255 // image.size).astype(np.uint8)[image]

    def _fitted(self, estimator, *data):
        import sklearn

        with sklearn.config_context(array_api_dispatch=self.xp is not np):
            return estimator.fit(*data)

    def pca(self, x, y):
        from sklearn.decomposition import PCA

        return self._fitted(PCA(COMPONENTS, svd_solver="covariance_eigh"), x).explained_variance_

    def logistic_regression(self, x, y):
        from sklearn.linear_model import LogisticRegression

        return self._fitted(LogisticRegression(), x, y).coef_

    def load_query_1(self, *columns):
        return tables(QUERY_1, map(self.upload, columns))

    def load_query_3(self, *columns):
        return tables(QUERY_3, map(self.upload, columns))

    def query_1(self, items):
        """Each result is a column of the answer. Rows that the query leaves out go to a seventh group."""
        xp = self.xp
        codes = xp.where(items["shipdate"] <= LAST_SHIPPED, 2 * items["returnflag"] + items["linestatus"], 6)
        net = items["extendedprice"] * (1 - items["discount"])
        terms = items["quantity"], items["extendedprice"], net, net * (1 + items["tax"]), items["discount"]
        counts = xp.bincount(codes, minlength=7)[:6]
        groups = xp.where(counts > 0)[0]
        quantity, price, net, charge, discount = (xp.bincount(codes, each)[groups] for each in terms)
        n = counts[groups]
        return groups // 2, groups % 2, quantity, price, net, charge, quantity / n, price / n, discount / n, n

    def query_3(self, items, orders, customers):
        xp = self.xp
        buyers = customers["custkey"][customers["mktsegment"] == BUILDING]
        early = xp.where(xp.isin(orders["custkey"], buyers) & (orders["orderdate"] < REPORT_DAY))[0]
        late = xp.where(items["shipdate"] > REPORT_DAY)[0]
        item, order = self.group_join(items["orderkey"][late], orders["orderkey"][early])
        item = late[item]
        revenue = xp.bincount(order, items["extendedprice"][item] * (1 - items["discount"][item]))
        best = (-revenue).argsort()[:10]
        key, date, priority = (orders[n][early[best]] for n in ("orderkey", "orderdate", "shippriority"))
        return key, revenue[best], date, priority
