"""A plain model of the physics in NumPy, to compare weft-spin's trajectories with. It shares no method with it:
bonds come from distances, the field from a dense matrix, and a trial's cost from two total energies."""

import itertools

import numpy as np
from spin import GAMMA, KB, MUB

BASES = {"sc": [(0, 0, 0)], "bcc": [(0, 0, 0), (0.5, 0.5, 0.5)]}
BASES["fcc"] = [(0, 0, 0), (0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5)]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def philox(names, purpose, step, seed):
    plane, in_plane = names
    counter = (in_plane, 4 * plane + purpose, step, 0)
    a, b, c, d = (np.zeros(len(plane), np.uint64) + np.uint64(word) for word in counter)
    low, shift = np.uint64(2**32 - 1), np.uint64(32)
    for turn in range(10):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        keys = np.uint64((seed + turn * 0x9E3779B9) % 2**32), np.uint64(turn * 0xBB67AE85 % 2**32)
        a, b, c, d = second >> shift ^ b ^ keys[0], second & low, first >> shift ^ d ^ keys[1], first & low
    return [word.astype(np.int64) for word in (a, b, c, d)]


def normals(words):
    pairs = []
    for radius, angle in (words[:2], words[2:]):
        turns = (angle >> 30) / 4 + (angle << 2).astype(np.uint32).astype(np.int32) / 2**34
        pairs.append(np.sqrt(-2 * np.log((radius // 2 + 0.5) / 2**31)) * np.exp(2j * np.pi * turns))
    return np.stack([pairs[0].real, pairs[0].imag, pairs[1].real], axis=1)


class System:
    """Positions are in cell edges. `kind_at(position)` is a material's index or None, and `coupling(own, other, basis,
    separation)` is a tensor in joules, or 0."""

    def __init__(self, basis, cells, periodic, materials, kind_at, coupling, reach=2):
        every = [np.add(cell[::-1], site) for cell in itertools.product(*map(range, cells[::-1])) for site in basis]
        self.sites = np.array([n for n, position in enumerate(every) if kind_at(position) is not None])
        self.names = np.divmod(self.sites, len(every) // cells[2])
        self.positions = np.array(every)[self.sites]
        self.kinds = np.array([kind_at(position) for position in self.positions])
        self.material_count, count = len(materials), len(self.sites)
        self.matrix = np.zeros((count, 3, count, 3))
        turns = [-(-reach // length) if wraps else 0 for length, wraps in zip(cells, periodic)]
        for image in itertools.product(*(range(-n, n + 1) for n in turns)):
            apart = self.positions + np.multiply(image, cells) - self.positions[:, None]
            distance = np.linalg.norm(apart, axis=2)
            for i, j in zip(*np.nonzero((distance > 0) & (distance < reach + 1e-6))):
                self.matrix[i, :, j] += coupling(self.kinds[i], self.kinds[j], self.sites[i] % len(basis), apart[i, j])
        self.matrix = self.matrix.reshape(3 * count, -1)

        def each(key, default):
            return np.array([np.atleast_1d(materials[kind].get(key, default)) for kind in self.kinds], dtype=float)

        self.moment, self.damping = each("atomic-spin-moment", 1.72 * MUB), each("damping-constant", 1)
        self.gamma = GAMMA * each("relative-gamma", 1)
        self.ku, self.kc = each("uniaxial-anisotropy-constant", 0), each("cubic-anisotropy-constant", 0)
        self.k4 = each("fourth-order-uniaxial-anisotropy-constant", 0)
        self.axis = unit(each("uniaxial-anisotropy-direction", (0, 0, 1)))
        self.spins = unit(each("initial-spin-direction", (0, 0, 1)))
        self.field = np.zeros(3)

    def exchange(self, spins):
        return (self.matrix @ spins.ravel()).reshape(-1, 3)

    def energies(self, spins):
        """Each atom's exchange, anisotropy and field energies."""
        c = (spins * self.axis).sum(1, keepdims=True)
        anisotropy = -self.ku * c**2 + self.k4 * (c**4 - 30 / 35 * c**2 - 5 / 35)
        anisotropy -= self.kc / 2 * (spins**4).sum(1, keepdims=True)
        exchange = -(spins * self.exchange(spins)).sum(1, keepdims=True) / 2
        return np.hstack([exchange, anisotropy, -self.moment * (spins @ self.field)[:, None]])

    def rate(self, spins, thermal):
        c = (spins * self.axis).sum(1, keepdims=True)
        pull = (2 * self.ku * c - self.k4 * (4 * c**3 - 60 / 35 * c)) * self.axis + 2 * self.kc * spins**3
        torque = np.cross(spins, (self.exchange(spins) + pull) / self.moment + self.field + thermal)
        return -self.gamma / (1 + self.damping**2) * (torque + self.damping * np.cross(spins, torque))

    def heun(self, step, seed, temperature, dt):
        size = np.sqrt(2 * self.damping * KB * temperature / (self.gamma * self.moment * dt))
        thermal = size * normals(philox(self.names, 0, step, seed))
        first = self.rate(self.spins, thermal)
        second = self.rate(unit(self.spins + dt * first), thermal)
        self.spins = unit(self.spins + dt / 2 * (first + second))

    def uniform_sweep(self, step, seed, temperature, order):
        """Gives how many trials were accepted."""
        trials = unit(normals(philox(self.names, 1, step, seed)))
        chances = ((philox(self.names, 2, step, seed)[0] >> 9) + 0.5) / 2**23
        accepted = 0
        for atom in order:
            moved = self.spins.copy()
            moved[atom] = trials[atom]
            cost = self.energies(moved).sum() - self.energies(self.spins).sum()
            if cost <= -KB * temperature * np.log(chances[atom]):
                self.spins, accepted = moved, accepted + 1
        return accepted

    def columns(self):
        """In the order of COLUMNS, with energies in zeptojoules."""
        sets = [self.kinds >= 0, *(self.kinds == kind for kind in range(self.material_count))]
        values = []
        for chosen in sets:
            m = (self.moment * self.spins)[chosen].sum(0) / self.moment[chosen].sum() if chosen.any() else None
            values += [0] * 4 if m is None else [*unit(m), np.linalg.norm(m)]
        energies = 1e21 * self.energies(self.spins)
        return np.array([*values, *(energies[chosen, term].sum() for term in range(3) for chosen in sets)])


COLUMNS = " ".join(
    f"{name} material-{name}"
    for name in ("magnetisation", "exchange-energy", "anisotropy-energy", "applied-field-energy")
)
