"""Trains a small transformer for 30 steps with torch.compile, and prints how long that took.

It trains for as many steps again at each line of its input, so that two runs can be timed by turns. An argument is
torch.compile's mode, such as reduce-overhead."""

import sys
import time

import torch  # type: ignore[import]
from torch import nn

WORDS, WIDTH, BATCH, LENGTH, STEPS = 256, 64, 4, 32, 30


def main() -> None:
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, activation="gelu", batch_first=True)
    model = nn.Sequential(nn.Embedding(WORDS, WIDTH), layer, nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WORDS)).cuda()
    optimiser = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(WORDS, (BATCH, LENGTH), device="cuda")

    def loss_of(tokens: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.roll(-1, 1).flatten())

    compiled = torch.compile(loss_of, mode=sys.argv[1] if sys.argv[1:] else None)

    def train() -> None:
        start = time.perf_counter()
        for _ in range(STEPS):
            optimiser.zero_grad()
            loss = compiled(tokens)
            loss.backward()
            optimiser.step()
            value = loss.item()
        print(f"loss {value:.3f}, loop {(time.perf_counter() - start) * 1000:.1f} ms", flush=True)

    train()
    for _ in sys.stdin:
        train()


if __name__ == "__main__":
    main()
