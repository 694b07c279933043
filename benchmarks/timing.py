"""Timing one job in a process of its own, so that no library's idle threads slow another's."""

import multiprocessing
import time
import warnings

PATIENCE = 40  # seconds; a job that takes longer is ended and counts as this long


def best_time(prepare):
    """The least time of the job that `prepare()` returns, or the error that it raised."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_repeat, args=(prepare, sender))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(PATIENCE) else float(PATIENCE)
    except EOFError:
        return RuntimeError("the process died")
    finally:
        process.kill()
        process.join()


def _repeat(prepare, sender):
    warnings.simplefilter("ignore")
    try:
        job, times = prepare(), []
        # The first run may load or compile code, so only a very slow job is run just once.
        while len(times) < 200 and sum(times[1:]) < 0.4 and not (times and _is_slow(times, job)):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
        sender.send(min(times))
    except Exception as error:
        sender.send(RuntimeError(f"{type(error).__name__}: {error}"))


def _is_slow(times, job):
    return times[0] > 2 and not getattr(job, "compiles", False)
