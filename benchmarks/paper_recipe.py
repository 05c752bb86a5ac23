"""The recipe of "Integrability ex machina" for the harmonic oscillator, as a plain torch loop.

Krippendorf, Lüst and Syvaeri, "Integrability ex machina", section 4.1: ansatz (27) with softmax
coefficients (24) and gating (25), the loss (18) with least-squares constants, the guard (28),
batches of 2,000 from 100,000 points, and Adam at 0.01 on L and M in turn.
"""

import time

import torch

PAPER_STEPS = 50_000
LEVELS = torch.arange(5.0, -6.0, -1.0)


def proportionality(entries, rates):
    """(15) and (16), for entries [sample, ij] and the equations' sides [sample, k]."""
    entries, rates = entries[:, :, None], rates[:, None, :]
    constants = (entries * rates).sum(0) / (entries.square().sum(0) + 1e-12)
    misfits = (constants * entries - rates).square().mean(0)
    vanishing = entries.square().mean(0)[:, 0]
    return torch.minimum(misfits.min(1).values, vanishing).sum() + misfits.min(0).values.sum()


def loss(l_logits, m_logits, state, rates):
    """The logits are [function, i, j, level], for the functions 1, q and p."""
    sums = l_logits[1:].sum(-1)
    gates = torch.cat([torch.ones(1, 2, 2), torch.sigmoid(2 * sums - sums.sum(0))])
    l, m = gates * (l_logits.softmax(-1) @ LEVELS), m_logits.softmax(-1) @ LEVELS
    functions = torch.cat([torch.ones(len(state), 1), state], 1)
    L, M = (torch.einsum("bf,fij->bij", functions, c) for c in (l, m))
    change, commutator = torch.einsum("bf,fij->bij", rates, l[1:]), L @ M - M @ L
    lax = (change - commutator).square().mean(0).sum()
    collapse = (0.5 - l[1:].abs().sum((1, 2))).relu().sum()
    sides = (proportionality(side.flatten(1), rates) for side in (change, commutator))
    return lax + sum(sides) + 10 * collapse


def train(steps, seed=0):
    """One restart. Returns the seconds that its steps took, and its last loss."""
    torch.manual_seed(seed)
    states = 2 * torch.randn(100_000, 2)
    rates = torch.stack([states[:, 1], -4 * states[:, 0]], 1)
    logits = [(0.1 * torch.randn(3, 2, 2, 11)).requires_grad_() for _ in "LM"]
    optimisers = [torch.optim.Adam([own], lr=1e-2) for own in logits]
    start = time.perf_counter()
    for step in range(steps):
        batch = torch.randint(len(states), (2000,))
        optimiser = optimisers[step % 2]
        optimiser.zero_grad()
        value = loss(*logits, states[batch], rates[batch])
        value.backward()
        optimiser.step()
    return time.perf_counter() - start, value.item()


def paper_seconds(steps=1000):
    """The time of `steps` steps, scaled to the paper's 50,000."""
    train(10)
    return train(steps)[0] * PAPER_STEPS / steps


if __name__ == "__main__":
    print(f"{paper_seconds():.0f} s for {PAPER_STEPS:,} steps")
