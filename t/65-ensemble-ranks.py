"""weft-ensemble on several ranks: its samples and statistics are one rank's, bit for bit, and errors end the job."""

import json
from pathlib import Path

import numpy as np
import tap

FILES = ("-o", "results.npy", "--inputs", "inputs.npy", "--statistics", "statistics.csv")


def ensemble(*words, device="cpu", **checks):
    return tap.run("weft-ensemble", *words, "--device", device, **checks)


def shares(*words, counts=(2, 3), **checks):
    """Gives the last job's ranks, having checked that each job's files and summary are a lone process's."""
    wanted = None
    for ranks in None, *counts:
        found = json.loads(ensemble(*words, "--json", ranks=ranks, **checks).stdout)
        split, _ = found.pop("ranks"), found.pop("seconds")
        assert sum(share["samples"] for share in split) == found["samples"] and len(split) == (ranks or 1)
        for path in list(Path().iterdir()):
            if path.name in words:
                found[path.name] = path.read_bytes()
                path.unlink()
        wanted = wanted or found
        assert [name for name in wanted if found[name] != wanted[name]] == [], (ranks, words)
    return split


def test_every_source_gives_the_same_samples():
    np.savetxt("in.csv", np.linspace(0.9, 1.1, 50001), header="length")
    words = ("pendulum", "theta=uniform:-1:1", "g=sweep:9:10", "length=csv:in.csv", "--times", "0.5,1", *FILES)
    for device in tap.devices(quick=True):
        assert [share["samples"] for share in shares(*words, device=device)] == [17233, 16384, 16384]


def test_the_hard_end_of_a_sweep_is_shared():
    split = shares("pendulum", "g=sweep:1:400:1000", "length=sweep:1:0.01:300", "--t-end", 0.3, "--precision", "f32")
    steps = [share["steps"] for share in split]
    assert max(steps) < 1.15 * min(steps), steps


def test_little_memory_cuts_the_segments_and_thins_the_quantiles():
    shares("pendulum", "--samples", 100003, "--t-end", 0.1, "--memory", 1, *FILES, counts=[3])
    shares("pendulum", "--samples", 2001, "--times", "0:1:50", "--memory", 1, *FILES, counts=[3])


def test_a_share_too_short_for_simd_draws_the_same():
    words = ("pendulum", "theta=normal:0:1", "g=normal:0:1", "--samples", 4096 + 48, "--t-end", 0, *FILES)
    for precision in "f32", "f64":
        shares(*words, "--precision", precision, counts=[2], env={"WEFT_THREADS": "16"})


def test_lines_of_text_keep_their_order_and_their_failures():
    words = ("pendulum", "g=sweep:1:9000", "--samples", 9000, "--times", "0.1,1", "--max-steps", 100, "-o", "all.csv")
    shares(*words, counts=[2], status=1, says="of 9000 samples failed")


def test_a_rank_may_have_no_samples():
    split = shares("pendulum", "g=csv:-", "--t-end", 1, "-o", "all.csv", input="g\n9\n10\n")
    assert [share["samples"] for share in split] == [2, 0, 0]


def test_an_error_ends_the_job_with_one_message():
    for words, says in [
        ("pendulum mass=1", "has no mass"),
        ("pendulum g=csv:absent.csv", "absent.csv"),
        ("pendulum --samples 1e12 --t-end 0 -o /dev/full --inputs a.npy", "No space left"),
    ]:
        done = ensemble(*words.split(), ranks=2, status=1, says=says)
        assert done.stderr.count("weft-ensemble:") == 1, done.stderr
    assert not list(Path().iterdir())


tap.main(globals())
