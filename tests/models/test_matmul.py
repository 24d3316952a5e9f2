"""The faster products, against torch's own."""

import pytest
import torch

import shapehappens as sh
from shapehappens.models import matmul
from shapehappens.models.matmul import MANY_ROWS, linear_as_convolution


@pytest.fixture(autouse=True)
def as_on_amd(monkeypatch):
    monkeypatch.setattr(matmul, "IS_INTEL", False)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="This torch has no oneDNN.")
@pytest.mark.parametrize("rows", [(), (0,), (1,), (3, 5), (MANY_ROWS,), (2, MANY_ROWS)])
@pytest.mark.parametrize("has_bias", [False, True])
def test_a_convolution_gives_the_linear_layers_result(rows, has_bias):
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(12, 7, has_bias), torch.randn(*rows, 12)
    with torch.no_grad():
        product = linear_as_convolution(layer, x)
        torch.testing.assert_close(product, layer(x))
    assert product.is_contiguous()


@pytest.mark.filterwarnings("error:Running .* one prompt at a time")
def test_they_pass_the_check_and_leave_the_model_as_it_was(make_model, make_tokenizer, monkeypatch):
    model, prompts = make_model("qwen2"), sh.make_task("date", 6)
    runs = []
    for is_there in (False, torch.backends.mkldnn.is_available()):
        monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda found=is_there: found)
        runs.append(sh.record(model, prompts, tokenizer=make_tokenizer())["LP"])
    assert runs[1] == pytest.approx(runs[0], abs=1e-4)
    assert not any("forward" in vars(module) for module in model.modules())


def test_onednn_is_left_alone_when_it_is_switched_off(make_model, tokenizer, monkeypatch):
    calls = []
    monkeypatch.setattr(torch, "mkldnn_convolution", lambda *given: calls.append(given))
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    sh.record(make_model(), ["In May", "In June"], tokenizer=tokenizer)
    assert calls == []
