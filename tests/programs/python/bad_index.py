"""Looks past an embedding table, which fails an assertion in one of PyTorch's own kernels."""

import sys

import torch

table = torch.nn.Embedding(100, 16).cuda()
good = torch.tensor([1, 5, 99, 7], device="cuda")
tokens = good.clone()


def embed():
    first = table(good)
    second = table(tokens)  # @lookup
    return first + second + table(good)


if sys.argv[1:] == ["graph"]:
    with torch.no_grad():
        embed()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            vectors = embed()
    graph.replay()
    tokens[2] = 100
    graph.replay()  # @replay
else:
    tokens[2] = 100
    vectors = embed()  # @embed
print(vectors.sum().item())
