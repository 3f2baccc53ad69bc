import copy

import torch

from genmc.training.soap import Soap


def make_problem():
    """Two layers of one shape, fitted to inputs so correlated that a step for each weight alone crawls."""
    torch.manual_seed(0)
    rotation = torch.linalg.qr(torch.randn(8, 8)).Q
    inputs = (torch.randn(256, 8) * torch.logspace(0, -2, 8) @ rotation).reshape(256, 2, 2, 2)
    layers = torch.nn.ModuleList(torch.nn.Conv2d(2, 3, 2) for _ in range(2)).to(
        memory_format=torch.channels_last
    )
    targets = [torch.nn.Conv2d(2, 3, 2)(inputs).detach() for _ in layers]
    return layers, lambda: sum(
        ((layer(inputs) - target) ** 2).mean() for layer, target in zip(layers, targets, strict=True)
    )


def descend(optimizer, loss, steps):
    for step in steps:
        for group in optimizer.param_groups:
            group["lr"] = 0.03 * (1 - step / 150)
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
    return loss().item()


def soap(layers):
    return Soap(layers.parameters(), lr=0.03, betas=(0.9, 0.99), weight_decay=0, refresh_steps=10)


def test_soap_beats_adam_on_correlated_inputs():
    layers, loss = make_problem()
    with_adam = descend(torch.optim.Adam(layers.parameters(), betas=(0.9, 0.99)), loss, range(150))
    layers, loss = make_problem()
    assert descend(soap(layers), loss, range(150)) < with_adam / 10


def test_soap_resumes_from_its_state_to_the_same_loss():
    layers, loss = make_problem()
    unbroken = descend(soap(layers), loss, range(30))
    layers, loss = make_problem()
    first, second = soap(layers), soap(layers)
    descend(first, loss, range(15))
    second.load_state_dict(copy.deepcopy(first.state_dict()))
    assert descend(second, loss, range(15, 30)) == unbroken
