"""Mapping over a stream on the workers of this machine."""

import multiprocessing
import os
import signal
import threading
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import count, islice

import joblib
import pytest

from dagmata import InputError, TooCostlyError
from dagmata.core.parallel import answering, growing_batches, ordered_map


@contextmanager
def beside_a_thread():
    done = threading.Event()
    (thread := threading.Thread(target=done.wait)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.fixture(params=[nullcontext, beside_a_thread, partial(joblib.parallel_config, "threading")])
def any_workers(request):
    with request.param():
        yield


def failing_stream():
    yield from map(str, range(100))
    raise InputError("cut short")


@pytest.mark.parametrize(
    ("stream", "error"),
    [(failing_stream, "cut short"), (lambda: [*map(str, range(100)), "x", "1"], "invalid literal")],
)
def test_an_error_comes_after_the_answers_before_it(any_workers, stream, error):
    answers = ordered_map(int, stream(), 2)
    assert list(islice(answers, 100)) == list(range(100))
    with pytest.raises(ValueError, match=error):
        next(answers)


def test_an_endless_stream_is_read_a_bounded_way_ahead_and_workers_end_with_it(any_workers):
    before, stream = set(multiprocessing.active_children()), count()
    answers = ordered_map(abs, stream, 2, batch_size=10)
    assert list(islice(answers, 1000)) == list(range(1000))
    answers.close()
    assert next(stream) <= 1100
    assert set(multiprocessing.active_children()) == before


def test_joblib_picks_the_workers():
    with joblib.parallel_config("sequential"):
        assert set(ordered_map(_process, range(50), 2)) == {os.getpid()}
    assert len(set(ordered_map(_process, range(50), 2)) - {os.getpid()}) == 2


def test_one_batch_needs_no_worker():
    assert list(ordered_map(_process, [0], 2)) == [os.getpid()]


def _process(_):
    return os.getpid()


class Model:
    sent = 0

    def __reduce__(self):
        Model.sent += 1
        return partial, (abs,)


def test_a_worker_gets_the_model_once():
    with beside_a_thread():
        assert list(ordered_map(Model(), range(500), 2)) == list(range(500))
    assert Model.sent == 2


def test_all_is_answered_before_a_stream_stalls():
    answered = []

    def stream():
        for number in range(5):
            yield from ([number], None)
            assert answered[-1] == number

    with answering(iter, stream(), 2) as answers:
        answered.extend(answers)
    assert answered == list(range(5))


def test_a_killed_worker_makes_the_rest_unknown():
    with pytest.raises(TooCostlyError, match="a worker was killed"):
        list(ordered_map(signal.raise_signal, [signal.SIGKILL] * 9, 2))


def test_batches_grow_to_their_limit():
    sizes = list(map(len, growing_batches(range(1000), 20)))
    assert (sizes[0], max(sizes), sum(sizes)) == (1, 20, 1000)
