"""Datetimes and timedeltas: units and NaT."""

import numpy as np

from tests.compiler.support import check, need_fp64, pairs

COUNTS = np.array([-(2**63), -86401, -1000, -7, -1, 0, 1, 2, 999, 86400, 10**12])


def test_arithmetic_and_comparisons():
    need_fp64()
    first, second = pairs(COUNTS, COUNTS)
    arrays = first.view("M8[s]"), second.view("M8[ms]"), first.view("m8[s]"), second.view("m8[ms]")
    names = "less greater_equal equal not_equal subtract minimum maximum fmin fmax"
    ufuncs = [getattr(np, name) for name in names.split()]
    cases = {ufunc.__name__: lambda s, t, d, e, ufunc=ufunc: (ufunc(s, t), ufunc(d, e)) for ufunc in ufuncs}
    cases |= {
        "sums": lambda s, t, d, e: (s + e, d + t, s - e, d + e, s + 1, d - 1),
        "unary": lambda s, t, d, e: (-d, +d, abs(d), np.isnat(s), np.isnan(d), np.isfinite(s), np.isinf(d)),
        "scaling": lambda s, t, d, e: (d * 3, 2.5 * d, d / 7, d // 7, d / 0, d / 0.3, d // -0.3, d * np.nan),
        "ratios": lambda s, t, d, e: (d / e, d // e, d % e, *divmod(d, e)),
        "scalars": lambda s, t, d, e: (s > np.datetime64("1970-01-02"), d + np.timedelta64(2, "h")),
        "NaT": lambda s, t, d, e: (np.where(d > e, s, np.datetime64("NaT", "s")), np.where(d > e, d, e)),
        "casts": lambda s, t, d, e: (s.astype("i8"), d.astype("f4"), s.astype("i8").astype("m8[h]")),
    }
    check(cases, *arrays)


def test_units_and_the_calendar():
    days = np.concatenate([np.arange(-150_000, 150_000), [-(2**63), -(10**7), 10**7]])
    cases = {
        f"days to {unit}": lambda day, unit=unit: day.astype(f"M8[{unit}]")
        for unit in ("Y", "M", "3M", "W", "h", "10s", "us")
    }
    cases |= {
        "months to days": lambda day: day.astype("i8").astype("M8[M]").astype("M8[D]"),
        "years to hours": lambda day: day.astype("i8").astype("M8[Y]").astype("M8[h]"),
        "minutes to months": lambda day: day.astype("i8").astype("M8[m]").astype("M8[M]"),
        "day of the month": lambda day: day - day.astype("M8[M]"),
        "timedeltas": lambda day: tuple(
            (day - np.datetime64(0, "D")).astype(f"m8[{unit}]") for unit in "YMWh"
        ),
    }
    check(cases, days.view("M8[D]"))
