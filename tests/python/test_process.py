"""Threads, signals, forks, exits and memory."""

import gc
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import reconcl
from support import GEOMETRY, real, run_script

SHAPE = (12, 18)


def endless(**options):
    scan = np.abs(real(72, 3, 49))
    reconcl.ct.reconstruct(scan, GEOMETRY, "tv", iterations=1_000_000, **options)


def test_threads_share_a_plan_and_free_each_others_arrays():
    context = reconcl.Context()
    plan = reconcl.Wavelet(SHAPE, "db2", 1, context=context)
    expected, passed_on = plan.forward(real(*SHAPE)), []
    idle = context.statistics()["bytes_in_use"]

    def work(factor):
        for _ in range(150):
            passed_on.append(plan.forward(reconcl.to_device(real(*SHAPE), context=context)))
            actual = plan.forward(factor * real(*SHAPE))
            np.testing.assert_array_equal(actual, factor * expected)
            passed_on.pop(0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [1, 2, 4, 8]))
    assert context.statistics()["bytes_in_use"] == idle


def test_freeing_does_not_wait_for_a_busy_context():
    context = reconcl.Context()
    arrays = [reconcl.zeros(1000, context=context)]
    started, freed = threading.Event(), threading.Event()

    def progress(*_):
        started.set()
        return not freed.wait(60) and pytest.fail("the collector waited")

    with ThreadPoolExecutor() as pool:
        job = pool.submit(endless, context=context, progress=progress)
        assert started.wait(300)
        arrays.clear()
        freed.set()
        assert isinstance(job.exception(), reconcl.Cancelled)
    assert context.statistics()["bytes_in_use"] == 0


def test_a_callback_may_close_what_is_in_use():
    context = reconcl.Context()
    op = reconcl.operators.diagonal([1, 2, 4], context=context)
    data = reconcl.to_device([1, 1, 1], context=context)

    def progress(*_):
        for resource in (op, data, context):
            resource.close()

    assert reconcl.solvers.cgls(op, data, progress=progress).reason == "converged"


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_a_long_call():
    # The timer's thread can run only if the call has released the GIL.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless()
    signal.signal(signal.SIGINT, previous)
    assert reconcl.to_device([3]).numpy().tolist() == [3]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_works_or_raises_but_never_hangs():
    output = run_script("""
        import os, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        def in_child(work):
            if os.fork() == 0:
                try:
                    print(work())
                except reconcl.DeviceError as error:
                    print("spawn" in str(error))
                sys.exit()
            assert os.wait()[1] == 0
        in_child(lambda: reconcl.to_device([7]).numpy()[0])
        array = reconcl.to_device([7])
        in_child(array.numpy)
        in_child(reconcl.Context)
        in_child(array.close)
        print(array.numpy()[0])
    """)
    assert output.split() == ["7.0", "True", "True", "None", "7.0"]


def test_the_process_exits_while_daemon_threads_work():
    output = run_script(f"""
        import threading, time
        started = threading.Semaphore(0)
        def short_calls():
            plan = reconcl.Wavelet({SHAPE}, "db2", 1, context=reconcl.Context())
            while True:
                plan.forward(np.ones({SHAPE}))
                started.release()
        def long_call():
            reconcl.ct.reconstruct(np.ones((72, 3, 49)), {GEOMETRY}, "tv", iterations=1000000)
        for work in (long_call, short_calls):
            threading.Thread(target=work, daemon=True).start()
        started.acquire()
        time.sleep(0.5)
        print("done")
    """)
    assert output == "done"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_thousands_of_cycles_keep_memory_flat():
    context = reconcl.Context()

    def megabytes_after(cycles):
        for _ in range(cycles):
            plan = reconcl.Wavelet((64, 64), "db2", 1, context=context)
            (2 * plan).forward(reconcl.to_device(plan.forward(real(64, 64)), context=context))
            with pytest.raises(ValueError, match="nameless"):
                reconcl.Wavelet(SHAPE, "nameless", context=context)
        gc.collect()
        context.finish()
        return (
            int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        )

    before = megabytes_after(300)
    assert megabytes_after(2000) < before + 2
    assert context.statistics()["bytes_in_use"] == 0
