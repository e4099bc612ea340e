"""A good guest in a server: threads, the GIL, fork, signals and exit."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import exact
import linclass as lc
from fresh_process import IMPORTS, linux_only, run
from hard_inputs import boundary, problem
from routes import assert_same

SETUP = f"""{IMPORTS}
import signal

def thread_count():
    return len(os.listdir("/proc/self/task"))

rng = np.random.default_rng(0)
weights = rng.standard_normal((20, 500), np.float32)
X = rng.standard_normal((4000, 500), np.float32)
model = lc.MulticlassClassifier(weights, classes=range(1, 21))
lc.set_num_threads(2)
"""

# A call of many seconds that needs little memory, and a way to interrupt it.
LONG_CALL = """
wide = lc.MulticlassClassifier(rng.standard_normal((20, 20_000)), classes=range(1, 21))
endless = np.broadcast_to(np.ones(20_000), (2_000_000, 20_000))
out = np.zeros(len(endless), np.int64)

def signal_once_begun(number):
    def send():
        while not out[0]:
            time.sleep(0.001)
        os.kill(os.getpid(), number)

    threading.Thread(target=send, daemon=True).start()
"""


@pytest.mark.parametrize("classes", [4, 120])
def test_many_threads_share_a_new_model(threads, classes):
    X, weights, bias = problem(boundary, (60, 40, classes), (np.float32, np.float32))
    expected = np.tile(exact.labels(X, weights, bias), 50)
    X = np.tile(X, (50, 1))
    model = lc.MulticlassClassifier(weights, bias)
    together = threading.Barrier(8)

    def work(seed):
        rows = X.astype(np.float64) if seed % 2 else X  # The float64 form is built on first use.
        together.wait()
        for count in np.random.default_rng(seed).choice([1, 7, 300, 2900], 12):
            assert_same(model.predict(rows[seed:][:count]), expected[seed:][:count])
        with pytest.raises(ValueError, match=f"row {seed}$"):
            model.predict(np.insert(rows, seed, np.nan, axis=0))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape", [(1, 1500, 4501), (2, 70, 90_001), (7, 5000, 601), (29, 256, 9001)], ids=str
)
def test_threads_share_the_classes_of_a_few_rows(isa, threads, shape, dtype):
    rows, features, classes = shape
    rng = np.random.default_rng(0)
    X = rng.integers(0, 9, (rows, features), np.uint8)
    weights = rng.integers(-99, 99, (classes, features), np.int8).astype(dtype)
    bias = rng.integers(-99, 99, classes).astype(dtype)
    expected = X @ weights.T + bias  # Integers below 2^24, so nothing rounds.
    model = lc.MulticlassClassifier(weights, bias, classes=range(classes))
    assert_same(model.decision_function(X), expected)
    assert_same(model.predict(X), expected.argmax(axis=1))
    assert_same(model.top_k(X, 3)[0], np.argsort(-expected, kind="stable")[:, :3])
    for stored in (weights, np.asfortranarray(weights)):
        assert_same(lc.scores(X, stored, bias), expected)
        assert_same(lc.predict(X, stored, bias), expected.argmax(axis=1))


@pytest.mark.parametrize("name", ["model", "function", "argmax", "sign", "building"])
def test_a_long_call_releases_the_gil(name):
    X = np.random.default_rng(0).standard_normal((4000, 250), np.float32)
    weights = X[:10]
    model = lc.MulticlassClassifier(weights)
    call = {
        "model": model.predict,
        "function": lambda X: lc.predict(X, weights),
        "argmax": lc.argmax,
        "sign": lc.sign,
        "building": lambda X: lc.BinaryClassifier(X.ravel()),
    }[name]
    gate, ran = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The other thread now runs only if this one lets it.
    try:
        other.start()
        gate.release()
        for _ in range(2000):
            if not ran:
                call(X)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


@linux_only
def test_threads_start_only_when_needed_and_sleep_when_idle():
    code = """
    start = thread_count()
    model.predict(X[0]), model.predict(X[:30]), lc.scores(X[:30], weights), lc.argmax(X[:30])
    assert thread_count() == start, "a small call started a thread"
    for limit in (1, 2, 4):
        lc.set_num_threads(limit)
        for _ in range(3):
            model.predict(X)
        assert thread_count() == start + limit - 1, limit
    time.sleep(0.05)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.01, "the idle pool used the CPU"
    """
    run(SETUP, code)


@linux_only
def test_the_pool_takes_a_share_of_the_work():
    code = """
    process, own = time.process_time(), time.thread_time()
    wide.predict(endless[:10_000])
    assert time.process_time() - process > 1.1 * (time.thread_time() - own)
    """
    run(SETUP, LONG_CALL, code)


@linux_only
def test_fork_after_and_during_a_threaded_call():
    code = """
    expected = model.predict(X)

    def child_agrees(generations):
        if (child := os.fork()) == 0:
            signal.alarm(200)
            same = (model.predict(X) == expected).all() and thread_count() == 2
            os._exit(0 if same and (generations == 1 or child_agrees(generations - 1)) else 1)
        return os.waitpid(child, 0)[1] == 0

    assert child_agrees(2)
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            model.predict(X)

    threading.Thread(target=keep_busy).start()
    agreed = [child_agrees(1) for _ in range(10)]
    done.set()
    assert all(agreed) and (model.predict(X) == expected).all()
    """
    run(SETUP, code)


@linux_only
def test_ctrl_c_stops_a_long_call(threads):
    code = """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    expected = model.predict(X)
    signal_once_begun(signal.SIGINT)
    try:
        wide.predict(endless, out=out)
    except KeyboardInterrupt:
        assert not out[-1], "the call ran to its end"
        assert (model.predict(X) == expected).all()
        print("stopped")
    """
    assert run(SETUP, LONG_CALL, f"lc.set_num_threads({threads})", code) == "stopped"


@linux_only
def test_a_signal_handler_may_score_during_a_call():
    code = """
    expected, seen = model.predict(X), []

    def handler(*_):
        seen.append((model.predict(X) == expected).all())
        if len(seen) == 2:
            sys.exit(0 if all(seen) and set(out[: out.argmin()]) == {label} else 1)
        signal.setitimer(signal.ITIMER_REAL, 0.05)

    label = wide.predict(endless[0])
    signal.signal(signal.SIGALRM, handler)
    signal_once_begun(signal.SIGALRM)
    wide.predict(endless, out=out)
    sys.exit("the handler never ended the call")
    """
    run(SETUP, LONG_CALL, code)


@pytest.mark.parametrize(
    "work",
    ["model.predict(X)", "wide.predict(endless, out=out)", "lc.MulticlassClassifier(X[:500])"],
)
def test_exit_while_a_daemon_thread_is_busy(work):
    code = f"""
    class SlowToGo:
        def __del__(self, sleep=time.sleep):
            sleep(0.3)

    def keep_busy():
        while True:
            {work}

    sys.modules["lingering"] = SlowToGo()
    threading.Thread(target=keep_busy, daemon=True).start()
    time.sleep(0.05)
    """
    run(SETUP, LONG_CALL, code)
