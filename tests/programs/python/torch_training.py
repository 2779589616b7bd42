"""Trains a small network, and prints its losses. The arguments are the number of steps and torch.compile's mode."""
import sys

import torch
from torch import nn


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(24, 50)
        self.norm = nn.LayerNorm(50)
        self.last = nn.Linear(25, 10)

    def forward(self, x):
        hidden = self.norm(self.first(x)).relu_()
        left, right = hidden.view(-1, 2, 25).unbind(1)
        return self.last(left * right.sigmoid())


steps, mode = int(sys.argv[1]), sys.argv[2]
torch.manual_seed(1)
network = Network().cuda()
optimizer = torch.optim.AdamW(network.parameters(), lr=0.01)
inputs, labels = torch.randn(30, 24), torch.randint(10, (30,))
loading = torch.cuda.Stream()


def compute_loss(x, y):
    return nn.functional.cross_entropy(network(x), y)


if mode != "eager":
    compute_loss = torch.compile(compute_loss, mode=mode, dynamic=False)

for step in range(steps):
    # Every fifth batch is short, which makes a second path through the graphs.
    count = 17 if step % 5 == 4 else 30
    with torch.cuda.stream(loading):
        x, y = inputs[:count].cuda(non_blocking=True), labels[:count].cuda(non_blocking=True)
    torch.cuda.current_stream().wait_stream(loading)
    x.record_stream(torch.cuda.current_stream())
    y.record_stream(torch.cuda.current_stream())

    optimizer.zero_grad()
    loss = compute_loss(x, y)
    loss.backward()
    optimizer.step()
    print(f"{loss.item():.3f}")

    if step % 10 == 1:
        torch.cuda.empty_cache()
