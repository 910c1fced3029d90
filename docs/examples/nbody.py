"""Gravity between all pairs of bodies: a kernel of its own for the pairs, and Python for the physics."""

from pathlib import Path

import numpy as np

import pycompute as pc

PAIRS = pc.Algorithm(Path(__file__).with_name("nbody.cl"))
GROUP = 64
SOFTENING = 0.01


def pull(total, own, other):
    """A body is a float4 of its place and its mass."""
    dx, dy, dz = (other[axis] - own[axis] for axis in "xyz")
    squared = dx * dx + dy * dy + dz * dz + SOFTENING
    scale = other["w"] / (squared * np.sqrt(squared))
    return total[0] + dx * scale, total[1] + dy * scale, total[2] + dz * scale, total[3]


def simulate(start, steps=20, dt=0.01):
    """The bodies after some steps from rest, as rows."""
    bodies = pc.asvector(start, pc.types.float4)
    velocities, forces = pc.zeros(len(bodies), bodies.dtype), pc.zeros(len(bodies), bodies.dtype)
    zero = np.zeros((), "f4,f4,f4,f4")[()]
    for _ in range(steps):
        PAIRS.run(
            "accelerate",
            len(bodies),
            GROUP,
            reads={"bodies": bodies},
            writes={"out": forces.view(zero.dtype)},
            functions={"pull": (pull, zero.dtype, bodies, bodies)},
            values={"zero": zero},
            constants={"GROUP": GROUP},
        )
        for changed, rate in ((velocities, forces), (bodies, velocities)):
            pc.transform(pc.views.zip(changed, rate), lambda a, b: a + b * dt, out=changed)
    return bodies.to_numpy().view(np.float32).reshape(-1, 4)


def sample(n=1000):
    bodies = np.random.default_rng(1).standard_normal((n, 4), np.float32)
    bodies[:, 3] = 1 / n
    return bodies


if __name__ == "__main__":
    before = sample()
    after = simulate(before, steps=100)
    print(f"spread of the cloud: {before[:, :3].std():.3f} before, {after[:, :3].std():.3f} after")
