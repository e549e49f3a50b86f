# The runtime's tests. Each program prints TAP, and runs its tests on every device that is present.
TEST_EXTENSIONS = .py
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = \
  export WEFT_SOURCE='$(abs_srcdir)' MPIEXEC='$(MPIEXEC)' WEFT_CACHE="$${WEFT_CACHE:-$(abs_builddir)/t/cache}" \
    POCL_CACHE_DIR="$${POCL_CACHE_DIR:-$(abs_builddir)/t/cache/pocl}" \
    ASAN_OPTIONS='allocator_may_return_null=1:intercept_tls_get_addr=0' \
    LSAN_OPTIONS='suppressions=$(abs_srcdir)/t/leaks.supp:print_suppressions=0';

check_LTLIBRARIES += t/libharness.la
t_libharness_la_SOURCES = t/harness.c t/harness.h t/functions.h t/numbers.h
# What a program links unless it says otherwise.
LDADD = t/libharness.la libweft.la

RUNTIME_TESTS = \
  t/00-devices t/01-buffers t/02-launches t/03-modules \
  t/10-phases t/11-dialect t/12-collectives t/13-atomics t/14-math t/15-library \
  t/20-streams t/21-graphs t/22-messages t/23-tuning t/24-failures t/30-threads \
  t/40-reduce t/41-scan t/42-sort
check_PROGRAMS += $(RUNTIME_TESTS)
TESTS += $(RUNTIME_TESTS)
t_02_launches_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc
t_24_failures_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup \
  -Wl,--wrap=aligned_alloc,--wrap=posix_memalign,--wrap=fopencookie,--wrap=mmap,--wrap=pthread_create \
  -Wl,--wrap=vasprintf,--wrap=__vasprintf_chk
t_30_threads_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=open

# The sanitizers hold on to freed memory, so this one is not among the runtime's.
check_PROGRAMS += t/25-endurance
TESTS += t/25-endurance

# These drive the library through the tool.
TOOL_DRIVEN_TESTS = t/26-limits.py t/31-cache.py t/32-targets.py t/34-drivers.py t/35-profile.py t/45-examples.py t/46-manual.py \
  t/47-installed.py
if BUILD_TOOL
TESTS += $(TOOL_DRIVEN_TESTS)
endif
TESTS += t/33-headers.py
EXTRA_DIST += $(TOOL_DRIVEN_TESTS) t/33-headers.py t/headers.cpp t/kernel_files.py t/kernels t/leaks.supp t/stand-ins t/variants

# Runs the tests through the HIP backend on an NVIDIA card. It needs the HIP headers.
t/rocm/lib/libamdhip64.so.5: t/stand-ins/hip.c backends/gpu/driver.h backends/unrolling.h
	$(AM_V_CCLD)$(MKDIR_P) t/rocm/lib && $(CC) -D_GNU_SOURCE $(CPPFLAGS) $(CFLAGS) -shared -fPIC $< -o $@ -ldl
.PHONY: check-hip-stand-in
check-hip-stand-in: t/rocm/lib/libamdhip64.so.5
	ROCM_PATH='$(abs_builddir)/t/rocm' WEFT_DEVICE=hip $(MAKE) $(AM_MAKEFLAGS) check

.PHONY: check-runtime
check-runtime: $(RUNTIME_TESTS)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(RUNTIME_TESTS)' check_PROGRAMS= check_LTLIBRARIES=

clean-local:
	rm -rf t/cache t/rocm
