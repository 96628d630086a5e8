"""The command as a process of its own, where start-up is most of a small job."""

import gc
import os


def launch() -> None:
    # NumPy's and SciPy's BLAS each start threads that spin on every core while they wait for work.
    # Embeddings lose nothing, since lowfar spreads their matrix products over its own threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and little garbage.
    gc.set_threshold(500_000)
    from lowfar.cli.main import main

    try:
        main(prog_name="lowfar")
    finally:
        gc.freeze()  # Spares the collection at exit.
