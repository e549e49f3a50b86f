"""weft devices, run and compare, with NumPy as the writer and the reader of .npy files."""

import io
import json
import os
import random
from functools import partial
from pathlib import Path

import numpy as np
import tap

weft = partial(tap.run, "weft")
KERNELS = tap.SOURCE / "t/52-tool.weft"
DEVICES = tap.devices()
COMPARED = list(dict.fromkeys(["cpu", *DEVICES]))
CHOICE = ["--device", DEVICES[0]] if os.environ.get("WEFT_DEVICE") else []
TYPES = {"float": "f4", "double": "f8", "uchar": "u1", "short": "i2", "int": "i4", "ulong": "u8"}
SETTING = np.dtype([("scale", "f4"), ("shift", "i4", 3)])


def run(words, device="cpu", **checks):
    return weft("run", KERNELS, *words.split(), "--device", device, **checks)


def result(words, device="cpu", name="y"):
    run(f"{words} --save {name}=out.npy", device)
    return np.load("out.npy")


def compare(words, **checks):
    if len(COMPARED) < 2:
        raise tap.Skip("the CPU is the only device")
    return weft("compare", KERNELS, *CHOICE, *words.split(), **checks).stdout


def test_devices_lists_every_backend():
    devices = json.loads(weft("devices", "--json", env={"WEFT_DEVICE": "cpu"}).stdout)
    assert {device["backend"] for device in devices} == {"cpu", "cuda", "hip", "opencl"}
    assert [device["spec"] for device in devices if device["default"]] == ["cpu"]
    text = weft("devices").stdout
    for device in devices:
        assert device["spec"] in text and device["name" if device["available"] else "problem"] in text
        assert device["units"] > 0 if device["available"] else device["problem"]
    assert len(json.loads(weft("devices", "--json", "--device", "cpu").stdout)) == 1


def test_a_missing_device_is_an_error():
    weft("devices", "--device", "opencl:99", status=1, says="opencl")
    run("place --range 1 where=zeros:1", "abacus", status=1, says="abacus")
    weft("compare", KERNELS, "place", "--range", 1, "where=zeros:1", "--device", "hip:99", status=1, says="hip")


def test_run_gives_the_first_launch_on_every_device():
    x = np.arange(1000, dtype="f4")
    np.save("x.npy", x)
    for device in DEVICES:
        y = result("axpy --range 1000 y=ones:1000 a=2.5 x=x.npy --repeat 3", device)
        assert y.dtype == x.dtype and (y == 2.5 * x + 1).all()


def test_a_shape_runs_as_a_range_does():
    z, y, x = np.indices((2, 3, 4))
    assert np.array_equal(result("place --range 4x3x2 where=zeros:4x3x2", name="where"), 100 * z + 10 * y + x)
    assert result("axpy --range 0 a=1 x=zeros:0 y=zeros:0").shape == (0,)


def test_the_summary():
    words = "axpy --range 100 a=-2 x=arange:100 y=zeros:100"
    assert "y: 100 f32, min -198, max 0, mean -99\n  0 -2 -4 -6 -8 -10 ... -196 -198\n" in run(words).stdout
    got = json.loads(run(words + " --json --repeat 2").stdout)
    assert got["outputs"] == {"y": {"type": "f32", "count": 100, "min": -198, "max": 0, "mean": -99, "not_finite": 0}}
    assert got["device"] == "cpu" and np.isclose(got["gb_per_second"] * got["seconds"], 1200e-9, atol=0)
    assert "2 not finite" in run("axpy --range 2 a=inf x=arange:3 y=zeros:3").stdout


def test_every_type_byte_order_and_layout():
    for name, code in TYPES.items():
        x = np.arange(24).reshape(2, 3, 4).astype(code)
        np.save("x.npy", np.asfortranarray(x.astype(">" + code)))
        np.save("y.npy", np.asfortranarray(x))
        y = result(f"axpy -D T={name} --range 24 a=3 x=x.npy y=y.npy")
        assert y.dtype == x.dtype and np.array_equal(y, 4 * x), name
    assert result(f"axpy -DT=ulong --range 1 a={2**64 - 1} x=ones:1 y=zeros:1")[0] == 2**64 - 1


def test_every_version_and_rank_of_npy():
    for version in [(1, 0), (2, 0), (3, 0)]:
        with open("y.npy", "wb") as file:
            np.lib.format.write_array(file, np.array(7, "f4"), version)
        y = result("axpy --range 1 a=1 x=ones:1 y=y.npy")
        assert y.shape == () and y == 8


def test_arrays_as_people_save_them():
    np.save("ma másque.npy", np.array([True, False, True]))
    words = ["run", KERNELS, "axpy", "-DT=uchar", "--range", 3, "a=2", "x=ma másque.npy", "y=ones:3", "--device", "cpu"]
    assert "\n  3 1 3\n" in weft(*words).stdout
    grid = np.arange(12, dtype="f4").reshape(3, 4)
    for x in grid.T, grid[::-1, ::2], np.matrix(grid), np.zeros((0, 4), "f4"):
        np.save("x.npy", x)
        run(f"axpy --range {x.size} a=1 x=x.npy y=x.npy --save y=x.npy")
        assert np.array_equal(np.load("x.npy"), 2 * x)


def test_arrays_past_the_limit_are_refused_at_once():
    count = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 18
    run(f"axpy --range 1 a=1 x=zeros:{count} y=zeros:{count}", status=1, says=["y=zeros", "a third of this machine's"])
    with open("huge.npy", "wb") as file:
        file.truncate(8 * count)
    run("axpy --range 1 a=1 x=huge.npy y=zeros:1", status=1, says=["huge.npy", "a third of this machine's"])


def test_structs_are_records():
    np.save("with.npy", np.array((2, [0, 0, 5]), SETTING))
    np.save("all.npy", np.array([(1.5, [1, 2, 3])] * 2, SETTING))
    for device in DEVICES:
        got = result("apply --range 2 with=with.npy all=all.npy", device, "all").view(SETTING)
        assert (got == np.array((3, [1, 2, 8]), SETTING)).all()
    run("apply --range 2 with=with.npy all=out.npy")
    run("apply --range 2 with=all.npy all=all.npy", status=1, says="one struct, not 2")
    run("apply --range 2 with=with.npy all=random:2", status=1, says="cannot hold")
    np.save("all.npy", np.zeros(2, SETTING.newbyteorder()))
    run("apply --range 2 with=with.npy all=all.npy", status=1, says="byte order")


def test_random_numbers_follow_the_seed_and_the_name():
    words = "axpy --range 0 a=0 x=random:1e5 y=random:1e5"
    y = result(words)
    assert 0 <= y.min() and y.max() < 1 and abs(y.mean() - 0.5) < 0.005 and abs(y.var() - 1 / 12) < 0.002
    assert (result(words) == y).all()
    for other in [result(words, name="x"), result(words + " --seed 1")]:
        assert abs(np.corrcoef(y, other)[0, 1]) < 0.02
    assert 9e4 < result(words + " -DT=int").max() < 1e5
    assert len(np.unique(result(words + " -DT=uchar"))) == 256


def test_a_file_of_another_type_is_refused():
    for code, name in [
        ("f8", "f64"),
        ("i4", "i32"),
        ("f2", "f16"),
        ("c8", "complex64"),
        ("?", "bool"),
        ("O", "Python"),
    ]:
        np.save("x.npy", np.zeros(4, code))
        run("axpy --range 4 a=1 x=x.npy y=zeros:4", status=1, says=f"parameter x takes f32, but x.npy holds {name}")


def test_a_damaged_file_is_refused():
    np.save("good.npy", np.zeros((2, 3), "f4"))
    np.savez("many.npz", x=np.zeros(4, "f4"))
    good = Path("good.npy").read_bytes()
    words = "axpy --range 0 a=1 x=x.npy y=zeros:6"
    for content, cause in [
        (b"", "not a .npy file"),
        (b"1,2,3\n", "not a .npy file"),
        (Path("many.npz").read_bytes(), ".npz archive"),
        (good[:6], "ends inside its header"),
        (good[:40], "ends inside its header"),
        (good[:-1], "23 bytes follow"),
        (good + good, "promises 6 elements"),
        (good[:6] + b"\x09" + good[7:], "version 9"),
        (good.replace(b"(2, 3)", b"(-2,3)"), "no valid type, order and shape"),
        (good.replace(b"'shape'", b"'shade'"), "no valid type, order and shape"),
        (good.replace(b"(2, 3), }" + b" " * 20, b"(4294967296, 4294967296), }  "), "no valid type, order and shape"),
    ]:
        Path("x.npy").write_bytes(content)
        run(words, status=1, says=["x.npy", cause])
    generator = random.Random(1)
    for _ in range(30):
        place = generator.choice([i for i in range(8, 66) if good[i] not in b" ,<\0v"])
        Path("x.npy").write_bytes(good[:place] + bytes([generator.choice(b"\0\xff[{9")]) + good[place + 1 :])
        run(words, status=1, says="x.npy") if Path("x.npy").read_bytes() != good else run(words)


def test_wrong_arguments_name_the_cause():
    for words, cause in [
        ("a=1 x=ones:4", "axpy needs an argument y=...\n  axpy(VALUE f32 a, IN f32 x, INOUT f32 y)"),
        ("a=1 x=ones:4 y=ones:4 b=2", "axpy has no parameter b"),
        ("a=ones:4 x=ones:4 y=ones:4", "parameter a takes a number"),
        ("a=1,5 x=ones:4 y=ones:4", "not '1,5'"),
        ("a=1 x=2 y=ones:4", "parameter x takes a .npy file"),
        ("a=1 x=zero:4 y=ones:4", "zeros:N"),
        ("a=1 x=ones:-4 y=ones:4", "x=ones:-4: the size must be"),
        ("a=1 x=ones:4e18x4 y=ones:4", "overflows"),
        ("a=1 x=ones:1e18 y=ones:4", "no memory"),
        ("a=1 x=absent.npy y=ones:4", "absent.npy: No such file"),
        ("a=1e39 x=ones:4 y=ones:4", "f32"),
        ("a=1.5 x=ones:4 y=ones:4 -DT=int", "1.5"),
        ("a=256 x=ones:4 y=ones:4 -DT=uchar", "256"),
        ("a=1 x=arange:257 y=ones:4 -DT=uchar", "u8 cannot hold"),
        ("a=1 x=ones:4 y=ones:4 --save a=a.npy", "no buffer a"),
        ("a=1 x=ones:4 y=ones:4 --save x=absent/x.npy", "absent/x.npy: No such file"),
    ]:
        Path("kept.npy").write_text("old")
        run(f"axpy --range 4 --save y=kept.npy {words}", status=1, says=cause)
        assert os.listdir() == ["kept.npy"] and Path("kept.npy").read_text() == "old"


def test_wrong_usage():
    for words, cause in [
        ("axpy", "--range"),
        ("--range 1", "KERNEL"),
        ("axpy --range -1", "'-1'"),
        ("axpy --range 1x2x3x4", "1x2x3x4"),
        ("axpy --range 4 2.5", "NAME=VALUE"),
        ("axpy --range 4 a=1 a=2", "a is given twice"),
        ("axpy --range 4 --save y", "NAME=FILE"),
        ("axpy --range 4 --save x=f --save y=./f", "two outputs"),
        (f"axpy --range 4 --save x={KERNELS}", "would be overwritten"),
        ("axpy --range 4 --json --save y=-", "standard output"),
    ]:
        run(words, status=2, says=cause)


def test_a_wrong_kernel_names_the_cause():
    run("absent --range 1", status=1, says=["absent", "axpy", "differ"])
    run("place --range 4e9x4e9x4e9 where=zeros:1", status=1, says="range")
    run("place --range 1e12 where=zeros:1e5", status=1, says="place crashed on cpu")
    weft("run", "absent.weft", "k", "--range", 1, status=1, says="absent.weft")
    Path("bad.weft").write_text("KERNEL(k, OUT(int, y)) {\n  EACH_INDEX(i) y[i] = unknown;\n}\n")
    Path("big.weft").write_text("KERNEL(k, GROUP(1024, 1024), OUT(int, y)) {}\n")
    for device in DEVICES:
        words = ["k", "--range", 1, "y=zeros:1", "--device", device]
        weft("run", "bad.weft", *words, status=1, says=["bad.weft", "unknown"])
        weft("run", "big.weft", *words, status=1, says="group is too large")
        run("speak --range 1 x=ones:1", device, status=1, says="x[i] == 0")


def test_defines_and_names_are_plain_text():
    os.mkdir("it's here")
    Path("it's here/n.weft").write_text("#define TWO 2\n")
    Path("$(a) b.weft").write_text('#include "n.weft"\nKERNEL(k, OUT(int, y)) { EACH_INDEX(i) y[i] = TWO * (N); }\n')
    words = ["-I", "it's here", "-D", "N='a' + sizeof \"b c\"", "--device", "cpu"]
    assert "\n  202\n" in weft("run", "$(a) b.weft", "k", "--range", 1, "y=zeros:1", *words).stdout


def test_standard_output_holds_one_thing():
    assert run("speak --range 1 x=zeros:1").stdout.count("item 0") == 1
    for device in DEVICES:
        assert json.loads(run("speak --range 1 x=zeros:1 --json", device, says="item 0").stdout)["outputs"] == {}
    with open("piped", "wb") as piped:
        run("axpy --range 3 a=2 x=arange:3 y=zeros:3 --save y=/dev/stdout", stdout=piped, says="y: 3 f32")
    assert np.load(io.BytesIO(Path("piped").read_bytes())).tolist() == [0, 2, 4]


def test_compare_shows_every_device():
    words = "axpy --range 1e4 a=2.5 x=random:1e4 y=random:1e4"
    rows = [line.split() for line in compare(words + " --save y=cpu.npy").splitlines()[1:]]
    assert [row[0] for row in rows] == COMPARED
    assert [row[5] for row in rows] == ["reference"] + ["agrees"] * len(COMPARED[1:])
    assert (np.load("cpu.npy") == result(words)).all()
    got = json.loads(compare(f"{words} --json --device {COMPARED[-1]}"))
    assert got["agree"] and [device["spec"] for device in got["devices"]] == ["cpu", COMPARED[-1]]
    assert all(device["seconds"] > 0 and device["difference"] < 1e-6 for device in got["devices"])


def differ(here, there, words="", **checks):
    words = f"differ --range 1 y=arange:11 here={here} there={there} {words} --sweep THERE=0,1 --device cpu --json"
    rows = json.loads(weft("compare", KERNELS, *words.split(), "--repeat", 0, **checks).stdout)["devices"]
    return next(row for row in rows if row["defines"] == "-DTHERE=1")


def test_compare_holds_each_type_to_its_tolerance():
    assert np.isclose(differ(0, 9e-5)["difference"], 9e-6, atol=0)
    assert (
        differ(0, 0.25, status=1, says=["y[1] is 0.25 on cpu with -DTHERE=1 but 0 on cpu with -DTHERE=0"])["status"]
        == "differs"
    )
    differ(0, 1.1e-4, status=1)
    differ(0, 0.25, "--tol 0.03")
    differ(0, 9e-12, "-DT=double")
    differ(0, 1.1e-11, "-DT=double", status=1)
    differ(2**64 - 1, 2**64 - 2, "-DT=ulong", status=1, says=str(2**64 - 2))


def test_compare_is_not_fooled_by_nan():
    for here, there in [("nan", 1), (1, "nan"), ("inf", "-inf"), ("inf", "nan"), (1, "inf")]:
        differ(here, there, "--tol 1e300", status=1)
    assert differ("nan", "nan", says="1 of the 11 values of y are not finite")["difference"] == 0


def test_compare_goes_on_after_a_crash():
    Path("k.weft").write_text("KERNEL(k, OUT(int, y)) { EACH_INDEX(i) y[i + (1L << FAR) - 1] = 1; }\n")
    words = ["compare", "k.weft", "k", "--range", 1, "y=zeros:1", "--sweep", "FAR=44,0,45,00", "--json", *CHOICE]
    rows = json.loads(weft(*words, status=1, says="k crashed on cpu").stdout)["devices"]
    assert len(rows) == 4 * len(COMPARED)
    assert all((row["status"] == "failed") == ("-DFAR=4" in row["defines"]) for row in rows), rows


def test_compare_goes_on_after_a_hang():
    Path("k.weft").write_text("KERNEL(k, INOUT(int, y)) { EACH_INDEX(i) while (atomic_add(y, 0) < GOAL) {} }\n")
    words = ["compare", "k.weft", "k", "--range", 1, "y=zeros:1", "--device", "cpu", "--json"]
    weft(*words, "-DGOAL=0")
    rows = json.loads(weft(*words, "--sweep", "GOAL=1,0", "--timeout", 3, status=1, says="--timeout").stdout)["devices"]
    assert [(row["defines"], row["status"]) for row in rows] == [("-DGOAL=0", "reference"), ("-DGOAL=1", "failed")]


def test_compare_shows_a_device_that_fails():
    Path("k.weft").write_text("#ifndef WEFT_OPAQUE\n#error only here\n#endif\nKERNEL(k, OUT(int, y)) {}\n")
    if len(COMPARED) < 2:
        raise tap.Skip("the CPU is the only device")
    words = ["compare", "k.weft", "k", "--range", 1, "y=zeros:1", *CHOICE]
    assert weft(*words, status=1, says="only here").stdout.count("failed") == len(COMPARED) - 1
    got = json.loads(weft(*words, "--json", status=1).stdout)
    assert not got["agree"] and got["devices"][1]["status"] == "failed" and "only here" in got["devices"][1]["error"]


tap.main(globals())
