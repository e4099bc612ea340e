import pytest

import linclass as lc
from linclass import _linclass


@pytest.fixture(params=lc.available_isas())
def isa(request):
    """Runs the test on each instruction set. A model keeps the one that it was built under."""
    before = lc.active_isa()
    assert _linclass.use_isa(request.param)
    yield request.param
    _linclass.use_isa(before)


@pytest.fixture(params=[1, 2], ids=["1-thread", "2-threads"])
def threads(request):
    """Runs the test with each limit on threads."""
    before = lc.get_num_threads()
    lc.set_num_threads(request.param)
    yield request.param
    lc.set_num_threads(before)
