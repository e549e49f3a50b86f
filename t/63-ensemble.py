"""weft-ensemble: its moments against exact ones, its sources, its files, and its failures."""

import csv
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import tap

MEAN, DEVIATION = np.array([0.0330288383, -0.2677288247]), np.array([0.2352543536, 0.6905199020])
NOMINAL = ("omega=1.0471975511965976", "g=9.79", "length=1")
# y = 1 / (1 / y0 - rate t), which is singular. The names of the states are words that some devices reserve.
GROWTH = """STATES(half, local[2])
PARAMETERS(rate)
#define DEFAULTS "half=1 local0=0 local1=0"
FUNCTION state derivative(real t, state y, parameters p) {
  const state d = {p.rate * y.half * y.half, {1, t}};
  return d;
}
"""


def ensemble(*words, device="cpu", **checks):
    return tap.run("weft-ensemble", *words, "--device", device, **checks)


def summary(*words, **checks):
    return json.loads(ensemble(*words, "--json", **checks).stdout)


def samples(*words, **checks):
    """Gives the summary, the inputs and the results."""
    found = summary(*words, "--inputs", "inputs.npy", "-o", "results.npy", **checks)
    return found, np.load("inputs.npy"), np.load("results.npy")


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def growth():
    """The model, as an editor on Windows saves it."""
    Path("growth.weft").write_bytes(b"\xef\xbb\xbf" + GROWTH.replace("\n", "\r\n").encode())
    return "growth.weft"


def test_a_million_pendulums_have_the_exact_moments():
    for device in tap.devices(quick=True):
        found = summary("pendulum", "--samples", "1e6", "--precision", "f32", "--quantiles", "none", device=device)
        assert found["statuses"]["done"] == found["count"] == 10**6 and found["t"] == 100
        assert (np.abs(found["mean"] - MEAN) < 4 * DEVIATION / 1e3).all()
        # These distributions are flatter than a normal one, whose deviation has a standard error of s / sqrt(2 n).
        assert (np.abs(found["std"] - DEVIATION) < 4 * DEVIATION / 2**0.5 / 1e3).all()


def test_the_nominal_runs():
    found = summary("pendulum", *NOMINAL)
    assert (found["samples"], found["std"], found["states"]) == (1, [0, 0], ["theta", "omega"])
    np.testing.assert_allclose(found["mean"], [0.1117104026, -0.9872072747], atol=5e-8)
    for words in [], ["--method", "tsit5", "--step", 0.001]:
        found, inputs, results = samples("lorenz", "--samples", 22, *words)
        np.testing.assert_allclose(inputs[:, 4], range(22), atol=1e-14)
        np.testing.assert_allclose(results[-1], [-6.4495699849, -8.8925906752, 14.651992899], atol=1e-7)
    assert found["steps"] == 22 * 1000


def test_a_seed_gives_the_same_samples_everywhere():
    words = ("pendulum", "theta=uniform:-1:1", "--samples", 5000, "--t-end", 3, "--quantiles", "none")
    wanted, inputs, results = samples(*words, "--seed", 7)
    for device in tap.devices():
        found, own_inputs, own_results = samples(*words, "--seed", 7, device=device)
        np.testing.assert_allclose(own_inputs, inputs, atol=1e-14)
        np.testing.assert_allclose(own_results, results, atol=1e-11)
        np.testing.assert_allclose(found["std"], wanted["std"], atol=1e-12)
    _, single_inputs, single = samples(*words, "--seed", 7, "--precision", "f32")
    assert single.dtype == np.float32 and np.abs(single_inputs - inputs).max() < 1e-5
    assert np.abs(single - results).max() < 1e-3 < np.abs(samples(*words, "--seed", 8)[2] - results).mean()


def test_the_draws_have_their_distributions_and_are_independent():
    inputs = samples("pendulum", "theta=uniform:2:4", "--samples", "2e5", "--t-end", 0)[1]
    scores = (inputs - [3, np.pi / 3, 9.79, 1]) / [3**-0.5, 0.02, 0.02, 0.01]
    assert np.abs(scores.mean(axis=0)).max() < 0.01 and np.abs(np.cov(scores.T) - np.eye(4)).max() < 0.015
    np.testing.assert_allclose((scores**4).mean(axis=0), [1.8, 3, 3, 3], atol=0.1)
    assert 2 < inputs[:, 0].min() < 2.001 and 3.999 < inputs[:, 0].max() < 4


def test_the_statistics_are_those_of_the_samples():
    words = ("--samples", 10001, "--times", "0:2:5", "--t-end", 3, "--quantiles", "0,0.123,1", "--statistics", "s.csv")
    found, inputs, results = samples("pendulum", *words)
    assert results.shape == (10001, 6, 2) and [at["t"] for at in found["history"]] == [0, 0.5, 1, 1.5, 2, 3]
    assert (results[:, 0] == inputs[:, :2]).all() and found["mean"] == found["history"][-1]["mean"]
    for index, at in enumerate(found["history"]):
        np.testing.assert_allclose(at["mean"], results[:, index].mean(axis=0), atol=1e-13)
        np.testing.assert_allclose(at["std"], results[:, index].std(axis=0, ddof=1), atol=1e-13)
        np.testing.assert_allclose(at["quantiles"], np.quantile(results[:, index], [0, 0.123, 1], axis=0), atol=1e-13)
    np.testing.assert_allclose(results[:, 3], samples("pendulum", "--samples", 10001, "--t-end", 1.5)[2], atol=1e-8)
    last = read_csv("s.csv")[-1]
    assert (last["t"], last["state"], last["count"], float(last["q0.123"])) == (
        "3",
        "omega",
        "10001",
        found["quantiles"][1][1],
    )


def test_a_small_spread_about_a_large_mean_survives_f32():
    found, _, results = samples("pendulum", "theta=normal:50000:0.05", "--t-end", 0, "--precision", "f32")
    assert abs(found["std"][0] / results[:, 0].astype(float).std(ddof=1) - 1) < 1e-5


def test_little_memory_changes_only_the_quantiles():
    words = ("pendulum", "theta=sweep:0:1:10", "--samples", "3e5", "--t-end", 0.1)
    whole, pieces = summary(*words), summary(*words, "--memory", 1, env={"WEFT_THREADS": "1"})
    assert (whole["mean"], whole["std"]) == (pieces["mean"], pieces["std"])
    assert whole["quantile_samples"] == 300000 and 10000 < pieces["quantile_samples"] < 16000
    np.testing.assert_allclose(np.array(pieces["quantiles"])[::2], np.array(whole["quantiles"])[::2], atol=0.01)


def test_memory_does_not_grow_with_the_samples():
    words = ["pendulum", "--device", "cpu", "--precision", "f32", "--t-end", "0", "--memory", "16", "--samples"]
    ensemble(*words, 10)  # so that no compiler's memory counts
    peaks = []
    for count in "3e6", "3e7":
        child = subprocess.Popen([tap.BUILD / "weft-ensemble", *words, count], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        peaks.append(usage.ru_maxrss)
    assert peaks[1] < peaks[0] + 4000, peaks


def test_sweeps_make_a_grid_and_columns_give_rows():
    inputs = samples("lorenz", "sigma=sweep:1:2:2", "rho=sweep:5:3:3")[1]
    assert inputs[:, 3:5].tolist() == [[sigma, rho] for rho in (5, 4, 3) for sigma in (1, 2)]
    Path("a:b.csv").write_bytes(b"\xef\xbb\xbfRho;start\r\n1,5;7\r\n21;1\r\n")
    _, inputs, results = samples("lorenz", "rho=csv:a:b.csv", "x=csv:a:b.csv:start")
    assert inputs[:, [0, 4]].tolist() == [[7, 1.5], [1, 21]] and abs(results[1, 2] - 14.651992899) < 1e-7


def test_time_can_run_backwards():
    for device in tap.devices(quick=True):
        words = ("rate=1", "--t-start", 2, "--times", "1,-1", "--quantiles", "none")
        found = summary(growth(), *words, device=device)
        assert found["states"] == ["half", "local0", "local1"]
        np.testing.assert_allclose([at["mean"] for at in found["history"]], [[0.5, -1, -1.5], [0.25, -3, -1.5]], 1e-8)


def test_failed_samples_are_counted_and_left_out():
    words = (growth(), "rate=sweep:0.1:0.7:4", "--times", "1,2.5", "--quantiles", "0.5,1")
    found, _, results = samples(*words, status=1, says="2 of 4 samples failed (2 step_too_small)")
    assert [at["count"] for at in found["history"]] == [4, 2] and found["failed"] == 2
    assert np.isnan(results[2:, 1]).all() and np.isfinite(results[:, 0]).all()
    np.testing.assert_allclose([found["mean"][0], *np.array(found["quantiles"])[:, 0]], [8 / 3, 8 / 3, 4], 1e-7)
    ensemble(*words, "-o", "all.csv", status=1)
    last = read_csv("all.csv")[-1]
    assert (last["sample"], last["status"], last["initial_half"], last["rate"], last["half"]) == (
        "3",
        "step_too_small",
        "1",
        "0.7",
        "",
    )
    assert abs(float(last["t"]) - 1 / 0.7) < 1e-6
    assert summary(growth(), "rate=9", "--times", 1, status=1)["mean"] == [None] * 3


def test_a_model_can_stop_its_samples():
    model = tap.SOURCE / "examples/ensemble/projectile.weft"
    found = summary(model, "drag=0", "--samples", 100, "--times", "1,30,60", "-o", "flights.csv")
    rows = read_csv("flights.csv")
    assert found["statuses"]["event"] == 100 and len(rows) == 200 and found["mean"] == found["history"][1]["mean"]
    for row in rows[1::2]:
        flight = 2 * float(row["initial_climb"]) / 9.81
        assert (
            abs(float(row["t"]) - flight) < 1e-8 and abs(float(row["x"]) - flight * float(row["initial_speed"])) < 1e-7
        )


def test_the_manuals_model_keeps_its_invariant():
    Path("predators.weft").write_text(tap.indented_example("ensemble.md"))
    _, inputs, results = samples("predators.weft", "--samples", 100)
    rates = inputs[:, [3, 2]]
    before, after = ((y - rates * np.log(y)).sum(axis=1) for y in (inputs[:, :2], results))
    assert np.abs(after - before).max() < 1e-7 < np.abs(results - inputs[:, :2]).min()


def test_a_model_of_the_second_order_takes_fewer_steps():
    own, plain = summary("pendulum", *NOMINAL), summary("pendulum", *NOMINAL, "--method", "vern7")
    assert (own["method"], plain["method"]) == ("rkn8", "vern7") and own["steps"] < 0.7 * plain["steps"]
    ensemble("lorenz", "--method", "rkn8", status=1, says="SECOND_ORDER")
    orbit = tap.SOURCE / "examples/ensemble/orbit.weft"
    _, inputs, results = samples(orbit, "--samples", 100)
    before, after = ((y[:, 2:4] ** 2).sum(axis=1) / 2 - 1 / np.hypot(y[:, 0], y[:, 1]) for y in (inputs, results))
    assert np.abs(after - before).max() < 1e-8 < np.abs(results - inputs).min()
    Path("dragged.weft").write_text(orbit.read_text().replace("pull * y.x[0]", "pull * y.x[0] - y.v[0]"))
    ensemble("dragged.weft", "--samples", 3, status=1, says=["3 not_finite", "SECOND_ORDER"])


def test_the_table_and_the_plot():
    text = ensemble("pendulum", "--samples", 100, "--t-end", 2, "--plot", "band.svg", "--plot-state", "omega").stdout
    assert [line.split()[:2] for line in text.splitlines()] == [
        ["t", "state"],
        ["2", "theta"],
        ["2", "omega"],
        ["100", "samples"],
    ]
    drawn = Path("band.svg").read_text()
    assert "omega" in drawn and "theta" not in drawn and "5% to 95%" in drawn
    piped = ensemble("pendulum", "--samples", 2, "-o", "-", says="2 samples").stdout
    assert piped.startswith("sample,status,initial_theta,initial_omega,g,length,t,theta,omega\n0,done,0,")


def test_an_interrupt_leaves_the_older_file():
    ensemble("pendulum", "--samples", 1, "-o", "kept.npy")
    older = Path("kept.npy").read_bytes()
    child = subprocess.Popen(
        [tap.BUILD / "weft-ensemble", "pendulum", "--device", "cpu", "--samples", "1e8", "-o", "kept.npy"]
    )
    deadline = time.monotonic() + 60
    while len(os.listdir()) == 1 and time.monotonic() < deadline:
        time.sleep(0.01)
    child.terminate()
    assert child.wait(60) == -signal.SIGTERM and os.listdir() == ["kept.npy"] and Path("kept.npy").read_bytes() == older


def test_bad_input_is_named():
    Path("in.csv").write_text("rho,sigma\n1,2\n3,ten\n")
    Path("broken.weft").write_text(GROWTH.replace("p.rate", "p.speed"))
    Path("octal.weft").write_text(GROWTH.replace("[2]", "[02]"))
    Path("wide.weft").write_text(GROWTH.replace("[2]", "[128]"))
    for words, status, says in [
        ("octal.weft", 1, "decimal number"),
        ("wide.weft", 1, "1 to 128 states"),
        ("pendulum --times 0:1:100001", 2, "--times"),
        ("pendulum --times 0:1:1e5 --memory 1", 1, "do not fit in --memory"),
        ("pendulum --samples 1e12 --t-end 0 -o /dev/full", 1, "No space left"),
        ("pendulum mass=1", 1, ["has no mass", "theta, omega, g, length"]),
        ("pendulum g", 1, "NAME=VALUE"),
        ("pendulum g=9,81", 1, "'9,81' is not a number"),
        ("pendulum g=normal:9.8:-1", 1, "not negative"),
        ("pendulum g=uniform:2:1", 1, "rising"),
        ("pendulum g=1e300 --precision f32", 1, "g: "),
        ("pendulum --times 5,3 --t-end 10", 1, "does not come after"),
        ("pendulum --times 5 --t-end 4", 1, "outside the run"),
        ("pendulum --t-start 1e9 --t-end 1000000001 --precision f32", 1, "f32 cannot hold"),
        ("pendulum --step 1e-6", 1, "--max-steps"),
        ("pendulum --plot a.svg --plot-state g", 1, "no state g"),
        ("pendulum --samples 0", 2, "samples"),
        ("pendulum --quantiles 0.5,2", 2, "quantiles"),
        ("pendulum --step 0.1 --tolerance 1e-3", 2, "--tolerance"),
        ("pendulum -o - --json", 2, "standard output"),
        ("lorenz rho=csv:in.csv -o ./in.csv", 2, "would be overwritten"),
        ("lorenz -o a.csv --statistics a.csv", 2, "two outputs"),
        ("pendulun", 1, "pendulun is no file"),
        ("lorenz sigma=csv:in.csv", 1, ["in.csv", "line 3", "ten"]),
        ("lorenz beta=csv:in.csv", 1, ["in.csv", "beta"]),
        ("lorenz rho=csv:in.csv --samples 3", 1, "only 2 rows"),
        ("lorenz rho=sweep:0:1:4 --samples 6", 1, "grid of 4"),
        (f"{growth()} --times 1", 1, "add rate=VALUE"),
        ("broken.weft", 1, "broken.weft:5"),
    ]:
        ensemble(*words.split(), status=status, says=says)


tap.main(globals())
