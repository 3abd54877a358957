"""`python -m benchmarks [NAME [ARGUMENT ...]]`. Without NAME, runs every benchmark, in about half an hour."""

import importlib
import sys

BENCHMARK_NAMES = (
    "live",
    "opening",
    "models",
    "generalized",
    "mixed",
    "absorb",
    "inference",
    "accuracy",
    "upload",
    "load",
    "memory",
)


def main(arguments: list[str]) -> None:
    """Run the benchmark named by the first of `arguments`, and pass it the rest."""
    if arguments and arguments[0] not in BENCHMARK_NAMES:
        sys.exit(f"Unknown benchmark {arguments[0]!r}. Choose from {', '.join(BENCHMARK_NAMES)}.")
    for name in arguments[:1] or BENCHMARK_NAMES:
        importlib.import_module(f"benchmarks.{name}").main(arguments[1:])


if __name__ == "__main__":
    main(sys.argv[1:])
