"""from_torch and from_safetensors against PyTorch."""

import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("torch")
pytest.importorskip("safetensors")

import safetensors.torch
import torch

import linclass as lc
from trained import LABELS, assert_same_labels, assert_same_model, wine


def trained_layer(n_outputs, bias=True):
    X, y = wine(max(n_outputs, 2))
    X = torch.tensor(X - 0.5, dtype=torch.float32)
    targets = torch.tensor(y[:, None] == LABELS["integers"][:n_outputs], dtype=torch.float32)
    torch.manual_seed(0)
    layer = torch.nn.Linear(13, n_outputs, bias=bias)
    for _ in range(20):
        torch.nn.functional.binary_cross_entropy_with_logits(layer(X), targets).backward()
        with torch.no_grad():
            for parameter in layer.parameters():
                parameter -= 5 * parameter.grad
        layer.zero_grad()
    return layer, X


@pytest.fixture(params=["state dict", "safetensors"])
def from_tensors(request, tmp_path):
    def from_file(tensors, **options):
        safetensors.torch.save_file(dict(tensors), tmp_path / "head.safetensors")
        return lc.from_safetensors(tmp_path / "head.safetensors", **options)

    return lc.from_torch if request.param == "state dict" else from_file


@pytest.mark.parametrize("bias", [True, False])
def test_multiclass(bias):
    layer, X = trained_layer(3, bias)
    model = lc.from_torch(layer, classes=LABELS["strings"], link="softmax")
    scores = layer(X).detach()
    assert_same_labels(model, X.numpy(), LABELS["strings"][scores.argmax(1).numpy()], 1e-5)
    np.testing.assert_allclose(model.predict_proba(X.numpy()), scores.softmax(1), atol=1e-6)
    assert model.predict(np.zeros(13)) == LABELS["strings"][layer(torch.zeros(13)).argmax()]


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_binary_and_multilabel(n_outputs):
    layer, X = trained_layer(n_outputs, bias=False)
    model = lc.from_torch(layer, multilabel=n_outputs > 1, link="logistic")
    scores = layer(X).detach()
    assert_same_labels(model, X.numpy(), (scores > 0).squeeze(1), 1e-5)
    probabilities = model.predict_proba(X.numpy())[:, -n_outputs:]
    np.testing.assert_allclose(probabilities, scores.sigmoid(), atol=1e-6)
    assert not np.any(model.predict(np.zeros(13)))


@pytest.mark.parametrize("labels", LABELS)
def test_the_caller_names_the_classes(from_tensors, labels):
    layer, X = trained_layer(1)
    classes = LABELS[labels][:2]
    model = from_tensors(layer.state_dict(), classes=classes)
    assert model.classes.dtype == classes.dtype
    assert_same_labels(model, X.numpy(), classes[(layer(X) > 0).long().numpy()[:, 0]], 1e-5)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_weights_widen_exactly(from_tensors, dtype):
    layer = trained_layer(3)[0].to(getattr(torch, dtype))
    model = from_tensors(layer.state_dict())
    assert model.weights.dtype == (np.float64 if dtype == "float64" else np.float32)
    assert model.weights.tolist() == layer.weight.tolist()
    assert model.bias.tolist() == layer.bias.tolist()
    assert_same_model(model, lc.from_torch(layer))


def test_a_layer_is_picked_by_prefix(from_tensors):
    head = torch.nn.Linear(4, 3)
    expected = lc.from_torch(head)
    assert_same_model(from_tensors(torch.nn.ModuleDict({"fc": head}).state_dict()), expected)
    network = torch.nn.ModuleDict({"fc2": torch.nn.Linear(4, 4), "fc": head}).state_dict()
    for prefix in ("fc", "fc."):
        assert_same_model(from_tensors(network, prefix=prefix), expected)
    with pytest.raises(ValueError, match=r"several layers.*'fc2'.*prefix"):
        from_tensors(network)
    with pytest.raises(ValueError, match=r"no 'head\.weight' among.*'fc\.weight'"):
        from_tensors(network, prefix="head")


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({}, "no 'weight'"),
        ({"weight": torch.ones(3, 4), "weight_scale": torch.ones(3)}, "also 'weight_scale'"),
        ({"fc.weight": torch.ones(3, 4), "mean": torch.ones(4)}, "also 'mean'"),
        ({"weight": torch.ones(3, 4, dtype=torch.int8)}, "dequantise"),
        ({"weight": torch.ones(3, 4), "bias": torch.ones(4)}, r"\(3, 4\) and \(4,\)"),
        ({"weight": torch.ones(3, 4, 2)}, r"\(3, 4, 2\)"),
        ({"weight": torch.full((3, 4), torch.nan)}, "finite|NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_plain_layer(from_tensors, tensors, message):
    with pytest.raises(ValueError, match=message):
        from_tensors(tensors)


def test_modules_that_may_compute_something_else():
    class Cosine(torch.nn.Linear):
        def forward(self, x):
            return super().forward(x / x.norm())

    for module in (Cosine(2, 2), torch.nn.Sequential(torch.nn.Linear(2, 2)), "model.pt"):
        with pytest.raises(TypeError, match=type(module).__name__):
            lc.from_torch(module)
    hooked = torch.nn.Linear(2, 2)
    hooked.register_forward_hook(lambda module, inputs, output: -output)
    with pytest.raises(ValueError, match="hooks"):
        lc.from_torch(hooked)
    with pytest.raises(ValueError, match="meta"):
        lc.from_torch(torch.nn.Linear(2, 2, device="meta"))
    with pytest.raises(ValueError, match="no weights yet"):
        lc.from_torch(torch.nn.LazyLinear(2))


def test_a_parametrised_layer_gives_its_effective_weights():
    layer = torch.nn.utils.parametrizations.weight_norm(torch.nn.Linear(4, 3))
    assert lc.from_torch(layer).weights.tolist() == layer.weight.tolist()


def test_a_truncated_file(tmp_path):
    data, path = safetensors.torch.save({"weight": torch.ones(3, 4)}), tmp_path / "cut.safetensors"
    for length in range(len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match=r"cut\.safetensors: it is truncated"):
            lc.from_safetensors(path)


def test_bfloat16_is_read_without_pytorch(tmp_path):
    path = tmp_path / "head.safetensors"
    safetensors.torch.save_file({"weight": torch.tensor([[1.5, -2]], dtype=torch.bfloat16)}, path)
    code = (
        "import sys, linclass;"
        "assert linclass.from_safetensors(sys.argv[1]).weights.tolist() == [1.5, -2];"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)
