"""The training loop: it shows progress, and resumes after a kill as if there had been none."""

import json
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from tqdm.auto import tqdm

from shapehappens._support.files import cache_folder, is_outdated, replacing
from shapehappens.models.hooks import evaluating
from shapehappens.models.load import usable_dtype
from shapehappens.store import name_for_scratch, note_recording

from .schedule import Schedule

SECONDS_BETWEEN_SAVES = 120
STEPS_BETWEEN_LOOKS = 20

Log = list[dict[str, Any]]


@contextmanager
def seeded(*seeds: int) -> Iterator[None]:
    """Seed torch on every device, and leave the CPU's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(np.random.SeedSequence(seeds).generate_state(1)[0]))
        yield


def precision_on(device: str) -> str:
    """Return the precision of the products. The weights and the optimiser stay in float32."""
    is_cuda = device == "cuda" and torch.cuda.is_available()
    return usable_dtype("bfloat16") if is_cuda else "float32"


def train(
    network: torch.nn.Module,
    loss_of: Callable[[np.ndarray], torch.Tensor],
    sentences: int,
    schedule: Schedule,
    *,
    shuffle: bool,
    measure: Callable[[], Log] = list,
    measure_at: Collection[int] = (),
) -> Log:
    """Train a network in place.

    Within a stored unit, the run is saved every two minutes and at its end, and resumed from there.

    Parameters
    ----------
    loss_of
        Gives the loss on a batch, from the numbers of its sentences.
    shuffle
        Whether each epoch takes a new order. Otherwise all take the order given.
    measure, measure_at
        What to measure, and after how many steps.

    Returns
    -------
    The rows that `measure` gave, each with its ``step`` and ``epoch``.
    """
    weights = {name: p for name, p in network.named_parameters() if p.requires_grad}
    decayed = [p for p in weights.values() if p.ndim > 1]
    spared = [p for p in weights.values() if p.ndim <= 1]  # biases and norms, as is usual
    groups: list[dict[str, Any]] = [{"params": decayed}, {"params": spared, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
    per_epoch = schedule.steps_per_epoch(sentences)
    steps = schedule.epochs * per_epoch
    device = next(iter(weights.values())).device.type
    precision = precision_on(device)
    note_recording({"device": device, "precision": precision})
    checkpoint = _checkpoint()
    done, log = _resume(checkpoint, weights, optimiser) if checkpoint else (0, [])

    def note(step: int) -> None:
        if step in measure_at:
            with evaluating(network):
                log.extend({"step": step, "epoch": step / per_epoch, **row} for row in measure())

    if not done:
        note(0)
    network.train()
    order, saved = np.arange(sentences), time.monotonic()
    bar = tqdm(range(done, steps), "Training", total=steps, initial=done, unit="step")
    for step in bar:
        epoch, batch = divmod(step, per_epoch)
        if shuffle and (batch == 0 or step == done):
            order = np.random.default_rng([schedule.seed, epoch]).permutation(sentences)
        # A seed per step, so that a checkpoint needs no generator's state.
        with (
            seeded(schedule.seed, step),
            torch.autocast(device, torch.bfloat16, precision == "bfloat16"),
        ):
            loss = loss_of(order[batch * schedule.batch_size :][: schedule.batch_size])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        for group in optimiser.param_groups:
            group["lr"] = schedule.rate(step, steps)
        optimiser.step()
        optimiser.zero_grad()
        is_due = step + 1 == steps or time.monotonic() - saved >= SECONDS_BETWEEN_SAVES
        if is_due or step % STEPS_BETWEEN_LOOKS == 0:  # reading the loss waits for the GPU
            if not loss.isfinite():
                raise FloatingPointError(
                    f"The loss is {loss.item()} by step {step}. Lower the rate."
                )
            bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        note(step + 1)
        if step + 1 == steps:
            optimiser.state.clear()  # two thirds of the file, and of no more use
        if is_due:
            saved = time.monotonic()
            if checkpoint:
                _save(checkpoint, weights, optimiser, step + 1, log)
    network.eval()
    return log


def _checkpoint() -> Path | None:
    name = name_for_scratch()
    return cache_folder() / "checkpoints" / f"{name}.safetensors" if name else None


def _save(
    path: Path, weights: dict[str, Any], optimiser: torch.optim.Optimizer, step: int, log: Log
) -> None:
    tensors = {
        f"{name}:{part}": tensor.detach().cpu().contiguous()
        for name, weight in weights.items()
        for part, tensor in {"value": weight, **optimiser.state.get(weight, {})}.items()
    }
    with replacing(path) as temporary:
        save_file(tensors, temporary, {"progress": json.dumps([step, log])})


def _resume(
    path: Path, weights: dict[str, Any], optimiser: torch.optim.Optimizer
) -> tuple[int, Log]:
    try:
        if is_outdated(path):
            return 0, []
        with safe_open(path, framework="pt") as file:
            for key in file.keys():  # noqa: SIM118
                name, part = key.split(":")
                tensor = file.get_tensor(key).to(weights[name].device, copy=True)
                if part == "value":
                    weights[name].data.copy_(tensor)
                else:
                    optimiser.state[weights[name]][part] = tensor
            step, log = json.loads(file.metadata()["progress"])
    except (FileNotFoundError, SafetensorError):
        return 0, []
    return step, log
