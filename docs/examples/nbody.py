"""Gravity between all pairs of bodies, in plain Python."""

import numpy as np

import pycompute as pc

SOFTENING = 0.01


def simulate(start, steps=20, dt=0.01):
    """The bodies after some steps from rest. Each is a row of its place and its mass."""
    bodies = pc.asvector(start, pc.types.float4)
    velocities = pc.zeros(len(bodies), bodies.dtype)

    def accelerate(own, velocity):
        ax = ay = az = 0
        for other in bodies:
            dx, dy, dz = other.x - own.x, other.y - own.y, other.z - own.z
            squared = dx * dx + dy * dy + dz * dz + SOFTENING
            scale = other.w / (squared * np.sqrt(squared))
            ax, ay, az = ax + dx * scale, ay + dy * scale, az + dz * scale
        return velocity + (ax * dt, ay * dt, az * dt, 0)  # noqa: RUF005

    for _ in range(steps):
        pc.transform(pc.views.zip(bodies, velocities), accelerate, out=velocities)
        pc.transform(
            pc.views.zip(bodies, velocities), lambda body, velocity: body + velocity * dt, out=bodies
        )
    return bodies.to_numpy().view(np.float32).reshape(-1, 4)


def sample(n=1000):
    bodies = np.random.default_rng(1).standard_normal((n, 4), np.float32)
    bodies[:, 3] = 1 / n
    return bodies


if __name__ == "__main__":
    before = sample()
    after = simulate(before, steps=100)
    print(f"spread of the cloud: {before[:, :3].std():.3f} before, {after[:, :3].std():.3f} after")
