"""Runs rdma-core's own tests, unmodified, on mlx5_0 or efa_0.

Usage: run_pyverbs.py FOLDER DEVICE [LIST]
FOLDER holds the tests. Each test named in LIST that this version has must pass. Without LIST, prints how every test ends.
"""

import os
import random
import sys
import unittest
from collections.abc import Iterator

ADDRESS, MAC = "192.0.2.1", "02:00:00:00:00:01"
GID_INDEXES = {"mlx5_0": 3, "efa_0": 0}


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def load(folder: str, device: str) -> dict[str, unittest.TestCase]:
    sys.path += [folder, os.path.dirname(folder)]
    sys.argv[1:] = ["--dev", device, "--gid", str(GID_INDEXES[device])]
    import tests
    from args_parser import parser
    from tests.base import RDMATestCase

    parser.parse_args()
    # The tests would ask /sys and ip(8) for the port's addresses, and neither knows of the model.
    RDMATestCase._get_ip_mac = lambda self, *port: self.args.append([*port, ADDRESS, MAC])
    suite = unittest.defaultTestLoader.loadTestsFromModule(tests)
    named = {test.id().removeprefix("tests."): test for test in flatten(suite)}
    other_vendor = "test_efa" if device == "mlx5_0" else "test_mlx5"
    return {name: test for name, test in named.items() if not name.startswith(other_vendor)}


def outcome_of(test: unittest.TestCase) -> str:
    # Some draw their attributes at random, and skip themselves if the device lacks one.
    random.seed(test.id())
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    for _, trace in result.errors + result.failures:
        return "failed: " + trace.strip().splitlines()[-1]
    for _, reason in result.skipped:
        return "skipped: " + reason
    return "passed"


def main(folder: str, device: str, names_file: str | None = None) -> int:
    tests = load(folder, device)
    if names_file is None:
        for name, test in tests.items():
            print(name, outcome_of(test), flush=True)
        return 0
    with open(names_file, encoding="utf-8") as file:
        names = file.read().split()
    outcomes = {name: outcome_of(tests[name]) for name in names if name in tests}
    failed = [name for name, outcome in outcomes.items() if outcome != "passed"]
    for name in failed:
        print("FAILED", name, outcomes[name])
    print(f"{len(outcomes) - len(failed)} passed, {len(failed)} failed, {len(names) - len(outcomes)} not in this version")
    return 1 if failed or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
