"""The command as a process of its own, where starting and ending are most of a small job."""

import atexit
import gc
import importlib.util
import os
import sys
from contextlib import suppress

#: SciPy imports every name of NumPy's, and with them a Fortran compiler's front end and unittest.
_UNUSED = ("f2py", "testing")


def launch() -> None:
    # NumPy's and SciPy's BLAS each start threads that spin on every core while they wait for work.
    # Embeddings lose nothing, since lowfar spreads their matrix products over its own threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and little garbage.
    gc.set_threshold(500_000)
    # Registered first, it runs after every library's own cleaning up, and so before the status
    # is known. The list will hold that.
    statuses: list[int] = []
    atexit.register(_leave, statuses)
    if sys.argv[2:] and not {"-h", "--help"} & set(sys.argv):
        _put_off_unused_imports()
    from lowfar.cli.main import main

    try:
        main(prog_name="lowfar")
    except SystemExit as end:
        if isinstance(end.code, int):
            statuses.append(end.code)
        raise


def _put_off_unused_imports() -> None:
    """They load on first use instead, which saves a tenth of a small job."""
    import numpy

    for name in _UNUSED:
        spec = importlib.util.find_spec(f"numpy.{name}")
        if spec and spec.loader and spec.name not in sys.modules:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


def _leave(statuses: list[int]) -> None:
    """End without taking a thousand modules apart. Python reports output that cannot be written."""
    with suppress(OSError):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if statuses:
            os._exit(statuses[0])
