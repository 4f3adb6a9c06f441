"""Swaps the linear layers of GPT-2's blocks for polyfat.linear, and reports how far its outputs move.

It needs torch and transformers, and fetches the model from Hugging Face unless that is a folder.
"""

import argparse
import sys
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.pytorch_utils import Conv1D

import polyfat

TEXT = (
    "It is a truth universally acknowledged, that a single man in possession of a good fortune, must be in want of "
    "a wife. However little known the feelings or views of such a man may be on his first entering a neighbourhood, "
    "this truth is so well fixed in the minds of the surrounding families, that he is considered the rightful "
    "property of some one or other of their daughters."
)
CALIBRATION = (
    "Four score and seven years ago our fathers brought forth on this continent, a new nation, conceived in Liberty, "
    "and dedicated to the proposition that all men are created equal."
)


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """A few of a transformer's input channels are far larger than the rest, and would take most of a row's 8 bits.
    As in SmoothQuant, each channel is divided by a factor that its weights are multiplied by."""

    def __init__(self, layer: Conv1D, largest_inputs: torch.Tensor) -> None:
        super().__init__()
        self.factors = (largest_inputs / layer.weight.abs().amax(1)).sqrt()
        self.weights, self.scales = polyfat.quantize((layer.weight.T * self.factors).contiguous())
        self.bias = layer.bias.clone()  # in a mapped checkpoint it may be misaligned

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return polyfat.linear(x / self.factors, self.weights, self.scales, self.bias)


def swap_layers(model: Any, calibration: torch.Tensor) -> int:
    layers = {name: layer for name, layer in model.named_modules() if isinstance(layer, Conv1D)}
    largest = {}

    def note(layer: Conv1D, inputs: tuple[torch.Tensor]) -> None:
        largest[layer] = inputs[0].abs().amax((0, 1)).clamp(min=1e-5)

    for layer in layers.values():
        layer.register_forward_pre_hook(note)
    model(calibration)
    for name, layer in layers.items():
        model.set_submodule(name, Int8Linear(layer, largest[layer]))
    return len(layers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--device", default="cpu", help="as PyTorch names it")
    options = parser.parse_args()

    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model).to(options.device).eval()
    tokens, calibration = (
        torch.tensor([tokenizer.encode(text)]).to(options.device) for text in (TEXT, CALIBRATION)
    )

    before = model(tokens, labels=tokens)
    count = swap_layers(model, calibration)
    if not count:
        sys.exit(f"{options.model} has none of GPT-2's layers.")
    after = model(tokens, labels=tokens)

    p, q = (output.logits[0].log_softmax(-1) for output in (before, after))
    divergence = (p.exp() * (p - q)).sum(-1).mean()
    print(f"{options.model} on {options.device}: {count} layers in INT8, {tokens.numel()} tokens")
    print(f"relative error of the log-probabilities: {(p - q).norm() / p.norm():.2%}")
    print(f"mean KL divergence: {divergence:.4f}")
    print(f"the same most likely token: {(p.argmax(-1) == q.argmax(-1)).float().mean():.1%}")
    print(f"perplexity: {before.loss.exp():.2f} before, {after.loss.exp():.2f} after")
    if not divergence < 0.1:
        sys.exit("The outputs are not close.")


if __name__ == "__main__":
    main()
