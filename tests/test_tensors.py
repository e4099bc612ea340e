"""PyTorch, DLPack and the buffer protocol."""

import array
import ctypes

import numpy as np
import pytest

import linclass as lc
from scoring_calls import assert_scores_like

DENSE = np.random.default_rng(0).integers(0, 4, (20, 6)).astype(np.float32)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


class OnlyDLPack:
    def __init__(self, tensor, device=None):
        self.tensor, self.device = tensor, device

    def __dlpack__(self, **options):
        return self.tensor.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device or self.tensor.__dlpack_device__()


@pytest.mark.parametrize(
    "name", ["float16", "bfloat16", "float32", "float64", "uint8", "int16", "int64", "bool"]
)
def test_torch_types(isa, torch, name):
    X = torch.tensor(DENSE).to(getattr(torch, name))
    dense = (X.float() if X.element_size() <= 4 else X.double()).numpy()
    assert_scores_like(X, dense, np.float32)


@pytest.mark.parametrize("name", ["float32", "bfloat16"])
def test_torch_views(torch, name):
    X = torch.tensor(DENSE, dtype=getattr(torch, name))
    for view in (X[3], X[:0], X[1::2, 1:], X.T, X[0].expand(4, 6), torch._neg_view(X)):
        assert_scores_like(view, view.float().numpy(force=True), np.float32)


@pytest.mark.parametrize("name", ["float32", "bfloat16"])
def test_tensors_that_require_gradients(torch, name):
    layer = torch.nn.Linear(6, 3, dtype=getattr(torch, name))
    X = torch.tensor(DENSE, dtype=layer.weight.dtype, requires_grad=True) * 1
    weights, bias = (part.detach().double().numpy() for part in (layer.weight, layer.bias))
    scores = lc.scores(X, layer.weight, layer.bias)
    np.testing.assert_allclose(scores, DENSE @ weights.T + bias, atol=1e-5)
    assert X.requires_grad


def test_torch_is_read_in_place(torch):
    """Only a view of the tensor's own memory can overlap `out`."""
    for X in (torch.ones(4, 2), torch.ones(4, 2, dtype=torch.bfloat16, requires_grad=True)):
        out = X.detach().view(torch.float32).numpy().ravel()[:4]
        with pytest.raises(ValueError, match="overlaps"):
            lc.scores(X, np.ones(2, np.float32), out=out)


def test_tensors_that_cannot_be_read(torch):
    for X, message in [
        (torch.ones(2, device="meta"), "on the device meta; move it to the CPU"),
        (torch.ones(2).to_sparse(), "sparse"),
        (torch.ones(2, dtype=torch.complex64).conj(), "complex"),
        (torch.ones(2).to(torch.float8_e4m3fn), "float8_e4m3fn"),
        (OnlyDLPack(torch.ones(2, requires_grad=True)), "through DLPack"),
    ]:
        with pytest.raises(TypeError, match=message):
            lc.predict(X, [1, 2])


def test_bfloat16_through_dlpack(torch):
    pytest.importorskip("ml_dtypes")
    assert_scores_like(OnlyDLPack(torch.tensor(DENSE, dtype=torch.bfloat16)), DENSE, np.float32)


def test_dlpack(isa):
    assert_scores_like(OnlyDLPack(DENSE[::2, ::2]), DENSE[::2, ::2])
    with pytest.raises(ValueError, match="overlaps"):
        lc.scores(OnlyDLPack(DENSE), np.ones(6, np.float32), out=DENSE.ravel()[:20])


@pytest.mark.parametrize(("device", "name"), [(2, "CUDA"), (8, "Metal"), (99, "DLPack type 99")])
def test_another_device(device, name):
    with pytest.raises(TypeError, match=f"X is on the device {name}; move it to the CPU"):
        lc.BinaryClassifier(np.ones(6)).predict(OnlyDLPack(None, (device, 0)))


def test_buffers(isa):
    row = DENSE[0]
    assert_scores_like(memoryview(DENSE), DENSE)
    assert_scores_like(array.array("f", row), row)
    assert_scores_like(bytearray(row.astype(np.uint8)), row)
    assert_scores_like((ctypes.c_int16 * 6)(*map(int, row)), row)
    frames = memoryview(DENSE.astype(np.uint8).tobytes()).cast("B", DENSE.shape)
    assert_scores_like(frames, DENSE)
