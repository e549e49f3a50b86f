"""The disk cache: when it is used or not trusted, and what damage does. A script counts the compiler's runs."""

import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import tap

CACHE = Path("cache")


def set_up(before=""):
    Path("compiler").write_text(f'#!/bin/sh\n[ "$1" = -v ] || echo >>"{os.getcwd()}/runs"\n{before}\nexec cc "$@"\n')
    Path("compiler").chmod(0o700)
    Path("runs").touch()
    Path("value.h").write_text("#define VALUE_OF 1")
    Path("k.weft").write_text('#include "value.h"\nKERNEL(k, OUT(int, x)) { EACH_INDEX(i) x[i] = VALUE_OF + EXTRA; }')


def words(extra=0):
    return ["run", "k.weft", "k", "--range", "1", "x=zeros:1", f"-DEXTRA={extra}", "--device", "cpu"]


def environment():
    return {"WEFT_CACHE": str(CACHE.resolve()), "WEFT_CC": os.path.abspath("compiler")}


def check(value, compiles, extra=0, env=(), **options):
    before = Path("runs").stat().st_size

    assert f"max {value}," in tap.run("weft", *words(extra), env={**environment(), **dict(env)}, **options).stdout
    assert Path("runs").stat().st_size - before == compiles


def entries():
    return sorted(CACHE.iterdir())


def test_any_change_makes_an_entry_stale():
    set_up()
    check(1, compiles=1)
    check(1, compiles=0)
    check(3, compiles=1, extra=2)
    Path("value.h").write_text("#define VALUE_OF 7")
    check(7, compiles=1)
    set_up("# another version")
    check(1, compiles=1)
    check(1, compiles=0)


def test_another_processor_has_its_own_entries():
    set_up()
    check(1, compiles=1)
    Path("cpuinfo").write_text("model name : Another\nflags : fpu\n")
    Path("other.c").write_text("""#include <dlfcn.h>
        #include <string.h>
        int open(const char *path, int flags, int mode) {
          int (*real)(const char *, int, int) = dlsym(RTLD_NEXT, "open");
          return real(strcmp(path, "/proc/cpuinfo") ? path : "cpuinfo", flags, mode);
        }""")
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "other.c", "-o", "other.so", "-ldl"], check=True)
    check(1, compiles=1, env={"LD_PRELOAD": os.path.abspath("other.so")})
    check(1, compiles=0)


def test_the_default_folder_is_private():
    set_up()
    check(1, compiles=1, env={"WEFT_CACHE": "", "XDG_CACHE_HOME": os.path.abspath("xdg/deep")}, umask=0)
    (entry,) = Path("xdg/deep/weft").iterdir()
    assert stat.S_IMODE(entry.parent.stat().st_mode) == 0o700
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600


def test_what_others_can_write_is_not_trusted():
    set_up()
    check(1, compiles=1)
    for path in (entries()[0], CACHE, Path(".")):
        path.chmod(0o777)
        check(1, compiles=1)
        path.chmod(0o700)
        check(1, compiles=0)


def test_damaged_and_swapped_entries_are_replaced():
    set_up()
    check(1, compiles=1)
    (entry,) = entries()
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[:-1], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        entry.write_bytes(damaged)
        check(1, compiles=1)
    check(6, compiles=1, extra=5)
    (other,) = set(entries()) - {entry}
    shutil.copy(other, entry)
    check(1, compiles=1)


def test_32_processes_on_a_cold_cache():
    set_up()
    env = {**os.environ, **environment()}
    runs = [subprocess.Popen([tap.BUILD / "weft", *words()], env=env, stdout=subprocess.PIPE) for _ in range(32)]
    assert all(b"max 1," in run.communicate()[0] and run.returncode == 0 for run in runs)
    assert len(entries()) == 1
    check(1, compiles=0)


def test_a_killed_compile_blocks_nothing():
    set_up('[ -z "$VICTIM" ] || { eval kill -9 "$VICTIM"; exit 1; }')
    env = {**environment(), "TMPDIR": os.getcwd()}
    tap.run("weft", *words(), env={**env, "VICTIM": "$$"}, status=1, says="was killed")
    tap.run("weft", *words(), env={**env, "VICTIM": "$PPID"}, status=-signal.SIGKILL)
    (left,) = Path().glob("weft-compiling-*")
    check(1, compiles=1, env={"TMPDIR": os.getcwd()})
    assert left.exists(), "it might be in use"
    os.utime(left, (0, 0))
    check(1, compiles=1, env={"TMPDIR": os.getcwd(), "WEFT_CACHE": "another"})
    assert not list(Path().glob("weft-compiling-*"))


def test_a_cache_that_cannot_be_written_only_costs_time():
    set_up()
    Path("file").touch()
    check(1, compiles=1, env={"WEFT_CACHE": "file/cache", "TMPDIR": "/no/such/folder"})
    check(1, compiles=1, env={"WEFT_CACHE": "", "XDG_CACHE_HOME": "", "HOME": ""})


def test_a_full_disk_leaves_no_entry():
    set_up()
    Path("full.c").write_text("""#include <fcntl.h>
        #include <unistd.h>
        int mkostemp(char *path, int flags) { close(creat(path, 0600)); return open("/dev/full", O_WRONLY); }""")
    subprocess.run(["cc", "-shared", "-fPIC", "full.c", "-o", "full.so"], check=True)
    check(1, compiles=1, env={"LD_PRELOAD": os.path.abspath("full.so")})
    assert entries() == []


def test_the_size_is_bounded_and_other_files_are_left():
    set_up()
    check(1, compiles=1)
    limit = 2.5 * entries()[0].stat().st_size
    (CACHE / "thesis.tex").write_bytes(bytes(100000))
    for extra in range(1, 5):
        check(1 + extra, compiles=1, extra=extra, env={"WEFT_CACHE_MB": str(limit / 2**20)})
    assert len(entries()) == 3 and (CACHE / "thesis.tex").exists()
    check(5, compiles=0, extra=4)


tap.main(globals())
