"""Time every feature beside its best peer: python -m benchmarks [--auto] [PART OF A NAME ...]"""

import argparse
import statistics

from benchmarks.features import FEATURES
from benchmarks.searches import INDEXES, METRICS, SHAPES, VOTES
from benchmarks.timing import PATIENCE, best_time


def show(seconds):
    return (
        f"over {PATIENCE} s"
        if seconds == PATIENCE
        else f"{seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms"
    )


def compare(name, contenders):
    """Print one row of the table, and return the ratio of the best peer's time to ours."""
    results = {who: best_time(prepare) for who, prepare in contenders.items()}
    failures = "; ".join(f"{who}: {r}" for who, r in results.items() if isinstance(r, Exception))
    times = {who: result for who, result in results.items() if isinstance(result, float)}
    if "nearkin" not in times or len(times) < 2:
        print(f"| {name} | | | | {failures} |", flush=True)
        return None
    ours = times.pop("nearkin")
    best = min(times, key=times.get)
    ratio = times[best] / ours
    print(
        f"| {name} | {show(ours)} | {best} | {show(times[best])} | {ratio:.1f}x {failures}|",
        flush=True,
    )
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="run only the cases whose names contain one of these"
    )
    parser.add_argument(
        "--auto", action="store_true", help="compare with nearkin's own forced algorithms"
    )
    options = parser.parse_args()
    cases = SHAPES if options.auto else [*SHAPES, *METRICS, *INDEXES, *VOTES, *FEATURES]
    print("| Case | nearkin | Fastest other | Its time | Ratio |\n| --- | --: | --- | --: | --: |")
    ratios = [
        compare(
            case.name,
            case.contenders(case.rival_algorithms()) if options.auto else case.contenders(),
        )
        for case in cases
        if any(part in case.name for part in options.names or [""])
    ]
    measured = [ratio for ratio in ratios if ratio]
    if measured:
        mean = statistics.geometric_mean(measured)
        print(f"\nGeometric mean {mean:.1f}x, least {min(measured):.1f}x")
    return len(measured) < len(ratios)


if __name__ == "__main__":
    raise SystemExit(main())
