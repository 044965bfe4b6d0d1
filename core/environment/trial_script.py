"""What the child of `trial` runs: `python trial_script.py HOSTS MODULE...`.

It reports once that it has started, and then each module's fault. It imports nothing of ours.
"""

import json
import sys
from contextlib import suppress
from importlib import import_module


def report(fault: str) -> None:
    print("standwise-trial", json.dumps(fault), flush=True)


def try_compiler() -> None:
    import numpy as np
    from numba import njit

    @njit(nogil=True)
    def sum_of_roots(values: np.ndarray) -> float:
        total = 0.0
        for value in values:
            total += np.sqrt(value)
        return total

    if sum_of_roots(np.arange(100.0) ** 2) != 4950:
        raise RuntimeError("compiled code gives wrong results")
    if not getattr(sum_of_roots, "signatures", None):
        raise RuntimeError("compiling is switched off. Remove the setting NUMBA_DISABLE_JIT")


def main(hosts: str, *modules: str) -> None:
    for host in filter(None, hosts.split(",")):
        with suppress(ImportError):
            import_module(host)
    report("")
    for module in modules:
        try:
            import_module(module)
            if module == "numba":
                try_compiler()
        except Exception as error:  # a clash of binaries raises all sorts
            report(str(error) or type(error).__name__)
        else:
            report("")


if __name__ == "__main__":
    main(*sys.argv[1:])
