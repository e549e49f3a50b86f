# The runtime's tests. Each program prints TAP, and runs its tests on every device that is present.
TEST_EXTENSIONS = .py
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = \
  export WEFT_SOURCE='$(abs_srcdir)' WEFT_CACHE="$${WEFT_CACHE:-$(abs_builddir)/t/cache}" \
    POCL_CACHE_DIR="$${POCL_CACHE_DIR:-$(abs_builddir)/t/cache/pocl}" \
    LSAN_OPTIONS='suppressions=$(abs_srcdir)/t/leaks.supp:print_suppressions=0';

check_LTLIBRARIES += t/libharness.la
t_libharness_la_SOURCES = t/harness.c t/harness.h t/functions.h t/numbers.h
# What a program links unless it says otherwise.
LDADD = t/libharness.la libweft.la

RUNTIME_TESTS = \
  t/10-phases t/11-dialect t/12-collectives t/13-atomics t/14-math t/15-library \
  t/40-reduce t/41-scan t/42-sort
check_PROGRAMS += $(RUNTIME_TESTS)
TESTS += $(RUNTIME_TESTS)
EXTRA_DIST += t/kernels t/leaks.supp

.PHONY: check-runtime
check-runtime: $(RUNTIME_TESTS)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(RUNTIME_TESTS)'

clean-local:
	rm -rf t/cache
