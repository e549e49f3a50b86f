# The weft tool.
if BUILD_TOOL
bin_PROGRAMS += weft
endif
weft_CPPFLAGS = $(APP_CPPFLAGS) $(TOOL_CFLAGS)
weft_LDADD = $(APP_LDADD) $(TOOL_LIBS)
weft_SOURCES = \
  apps/weft/bench/basics.c apps/weft/bench/basics.h apps/weft/bench/kernel_cases.c apps/weft/bench/runtime_cases.c \
  apps/weft/bench/command.c \
  apps/weft/bench/company.c apps/weft/bench/company.h \
  apps/weft/bench/harvest.c apps/weft/bench/harvest.h \
  apps/weft/bench/sheet.c apps/weft/bench/sheet.h \
  apps/weft/bench/html.c apps/weft/bench/print.c apps/weft/bench/regressions.c \
  apps/weft/bench/survey.c apps/weft/bench/survey.h \
  apps/weft/check.c apps/weft/findings.h apps/weft/inspect.c apps/weft/simulate.c \
  apps/weft/external.c apps/weft/external.h \
  apps/weft/funnel.c apps/weft/funnel.h \
  apps/weft/commands.h \
  apps/weft/compare.c \
  apps/weft/compile.c \
  apps/weft/devices.c apps/weft/devices.h \
  apps/weft/elements.c apps/weft/elements.h \
  apps/weft/isolate.c apps/weft/isolate.h \
  apps/weft/job.c apps/weft/job.h \
  apps/weft/main.c \
  apps/weft/run.c \
  apps/weft/source.c apps/weft/source.h \
  apps/weft/trial.c apps/weft/trial.h

BENCH_KERNELS = kernels/bench/inputs.h kernels/bench/kernels.weft
nodist_weft_SOURCES = apps/weft/embedded.c
CLEANFILES += apps/weft/embedded.c
apps/weft/embedded.c: $(BENCH_KERNELS) build-aux/weft-embed
	$(AM_V_GEN)$(MKDIR_P) apps/weft && \
	  $(EMBED) bench_kernels $(srcdir)/kernels/bench $(BENCH_KERNELS:kernels/bench/%=%) >$@.tmp && mv $@.tmp $@

TOOL_TESTS = t/52-tool.py t/53-tuning.py t/54-check.py t/55-bench.py t/56-simulated.py t/57-charts.py t/58-tool-faults.py
if BUILD_TOOL
TESTS += $(TOOL_TESTS)
endif
EXTRA_DIST += $(BENCH_KERNELS) $(TOOL_TESTS) t/52-tool.weft

if BUILD_TOOL
check_PROGRAMS += t/bench-driver
endif
t_bench_driver_CPPFLAGS = $(weft_CPPFLAGS)
t_bench_driver_LDADD = $(weft_LDADD)
