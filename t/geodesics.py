"""What the tests of weft-geodesic share: running it, and a solver of their own that has nothing in common with it."""

import csv
import io
import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tap

NO_DISC = ("--disc", "none")
EXAMPLES = tap.SOURCE / "examples/geodesic"
INPUTS = "spin,inclination_deg,alpha,beta"


def geodesic(command, *words, device="cpu", **checks):
    return tap.run("weft-geodesic", command, "--device", device, *words, **checks)


def summary(command, *words, **checks):
    return json.loads(geodesic(command, *words, "--json", **checks).stdout)


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def trace(rays, *words, **checks):
    """Gives the rows for tuples of spin, inclination, alpha and beta."""
    text = "\n".join([INPUTS, *(",".join(map(str, ray)) for ray in rays)]) + "\n"
    return read_csv(geodesic("rays", "-", *words, input=text, **checks).stdout)


def fates(rows):
    return [row["fate"] for row in rows]


def close(got, wanted, tolerance):
    np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance)


def read_fits(path):
    return tap.need("astropy.io.fits").open(path, memmap=False, lazy_load_hdus=False, checksum=True)


def without_checksums(data):
    """The comments of a FITS file's checksums hold the time."""
    cards = (data[at : at + 80] for at in range(0, len(data), 80))
    return [card for card in cards if not card.startswith((b"CHECKSUM=", b"DATASUM ="))]


def image(*words, **checks):
    geodesic("image", *words, "-o", "image.fits", **checks)
    return {part.name: part.data for part in read_fits("image.fits")}


def side_by_side(function, cases):
    """For cases that each take seconds to compile."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda case: function(*case), cases))


def kerr_like(a, mass_term):
    """The components tt, rr, theta theta, phi phi and t phi, where Delta = r^2 + a^2 - mass_term(r)."""

    def components(r, theta):
        sine2, sigma, ring = np.sin(theta) ** 2, r**2 + (a * np.cos(theta)) ** 2, r**2 + a**2
        delta = ring - mass_term(r)
        phi_phi = sine2 * (ring**2 - a**2 * sine2 * delta) / sigma
        return (a**2 * sine2 - delta) / sigma, sigma / delta, sigma, phi_phi, a * sine2 * (delta - ring) / sigma

    return components


def johannsen_psaltis(a, epsilon):
    def components(r, theta):
        sine2, sigma = np.sin(theta) ** 2, r**2 + (a * np.cos(theta)) ** 2
        h = epsilon * r / sigma**2
        rr = sigma * (1 + h) / (r**2 - 2 * r + a**2 + a**2 * sine2 * h)
        phi_phi = sine2 * (r**2 + a**2 + a**2 * sine2 * (2 * r + h * (sigma + 2 * r)) / sigma)
        return -(1 + h) * (1 - 2 * r / sigma), rr, sigma, phi_phi, -2 * a * r * sine2 * (1 + h) / sigma

    return components


def johannsen(a, alpha13, alpha22, alpha52, epsilon):
    """By inverting the contravariant form, in which the paper defines it."""

    def components(r, theta):
        sine2, sigma = np.sin(theta) ** 2, r**2 + (a * np.cos(theta)) ** 2 + epsilon / r
        delta, outer, inner = r**2 - 2 * r + a**2, (r**2 + a**2) * (1 + alpha13 / r**3), a * (1 + alpha22 / r**2)
        tt, phi_phi, t_phi = a**2 * sine2 - outer**2 / delta, 1 / sine2 - inner**2 / delta, a - outer * inner / delta
        scale = sigma / (tt * phi_phi - t_phi**2)
        return phi_phi * scale, sigma / delta / (1 + alpha52 / r**2), sigma, tt * scale, -t_phi * scale

    return components


def follow(components, inclination, alpha, beta, time, distance):
    """Gives r, theta and phi at the coordinate times `time`, by Hamilton's equations and classical Runge-Kutta."""
    theta = np.full_like(alpha, np.radians(inclination))
    momentum = -alpha * np.sin(theta)

    def hamiltonian(r, theta, p_r, p_theta):
        tt, rr, theta_theta, phi_phi, t_phi = components(r, theta)
        area = t_phi**2 - tt * phi_phi
        t_rate, phi_rate = (phi_phi + momentum * t_phi) / area, -(t_phi + momentum * tt) / area
        twice = p_r**2 / rr + p_theta**2 / theta_theta - t_rate + momentum * phi_rate
        return twice / 2, np.array([p_r / rr, p_theta / theta_theta, phi_rate]), t_rate

    def rates(y):
        _, motion, t_rate = hamiltonian(y[0], y[1], y[3], y[4])
        by_r = hamiltonian(y[0] + 1e-30j, y[1], y[3], y[4])[0].imag * 1e30
        by_theta = hamiltonian(y[0], y[1] + 1e-30j, y[3], y[4])[0].imag * 1e30
        return np.array([*motion, -by_r, -by_theta]) / t_rate

    r = np.full_like(alpha, distance)
    y = np.array([r, theta, 0 * r, np.sqrt(-2 * hamiltonian(r, theta, 0, beta)[0] * components(r, theta)[1]), beta])
    steps = 600
    h = time / steps
    for _ in range(steps):
        first = rates(y)
        second = rates(y + h / 2 * first)
        third = rates(y + h / 2 * second)
        y = y + h / 6 * (first + 2 * second + 2 * third + rates(y + h * third))
    return y[:3]


def orbit_redshift(components, r, momentum):
    tt, _, _, phi_phi, t_phi = components(r + 1e-30j, np.pi / 2)
    rate = (-t_phi.imag + np.sqrt(t_phi.imag**2 - tt.imag * phi_phi.imag)) / phi_phi.imag
    return np.sqrt(-(tt + 2 * rate * t_phi + rate**2 * phi_phi).real) / (1 - rate * momentum)
