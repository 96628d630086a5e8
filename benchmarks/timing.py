"""Side-by-side timing. Contenders take turns, so that a slow spell of the machine hits them all."""

import subprocess
import sys
import time

SIZES = 10**3, 10**5, 10**7


def best_times(contenders, *, rounds=5, calls=1):
    """The best seconds a call for each ``name: function``."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, function in contenders.items():
            # A quick call goes twice, since the first pays for the memory that its rival let go.
            for _ in range(2):
                start = time.perf_counter()
                for _ in range(calls):
                    function()
                best[name] = min(best[name], (time.perf_counter() - start) / calls)
                if best[name] > 1.5:
                    break
    return best


def python_process(*arguments):
    """A contender that is a whole Python process, start-up included."""
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def show_seconds(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} µs"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def ratio_cell(ratio, aim, size):
    """In bold if it misses the aim, which holds from 10^5 trials."""
    text = f"{ratio:.{2 if ratio < 1 else 1}f}"
    return f"**{text}**" if ratio < aim and size >= 10**5 else text


def race(job, ours, peers, *, target, rounds=5, calls=1):
    """Print a table row: how many times faster ``ours`` is than the fastest of ``peers``."""
    times = best_times({"lowfar": ours, **peers}, rounds=rounds, calls=calls)
    own = times.pop("lowfar")
    peer = min(times, key=times.get)
    speedup = times[peer] / own
    print(
        f"| {job} | {show_seconds(own)} | {peer}, {show_seconds(times[peer])} | {speedup:,.2f}x "
        f"| {target:,.3g}x{'' if speedup >= target else ', missed'} |",
        flush=True,
    )
