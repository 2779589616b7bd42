"""Launches with tensors and a model in scope, and then has a bug in a backward pass."""

import torch

from frames_extension import load

extension = load()


class Overrun(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        extension.launch(scratch.data_ptr(), 32)  # @in-backward
        return gradient


def train(model, x):
    half = x.cpu().bfloat16().cuda()
    batches = [x, x.t()]
    on_host = torch.arange(3)
    extension.launch(scratch.data_ptr(), 32)  # @launch

    loss = Overrun.apply(model.bias).sum()
    loss.backward()  # @backward
    print("sum", x.sum().item(), half.shape[0], len(batches), len(on_host))


scratch = torch.zeros(32).cuda()
train(torch.nn.Linear(5, 2).cuda(), torch.arange(20.0).reshape(4, 5).cuda())  # @train
