# The weft tool.
if BUILD_TOOL
bin_PROGRAMS += weft
endif
weft_CPPFLAGS = $(APP_CPPFLAGS) $(TOOL_CFLAGS)
weft_LDADD = $(APP_LDADD) $(TOOL_LIBS)
weft_SOURCES = \
  apps/weft/check.c apps/weft/findings.h apps/weft/inspect.c apps/weft/simulate.c \
  apps/weft/external.c apps/weft/external.h \
  apps/weft/commands.h \
  apps/weft/compare.c \
  apps/weft/compile.c \
  apps/weft/devices.c apps/weft/devices.h \
  apps/weft/elements.c apps/weft/elements.h \
  apps/weft/job.c apps/weft/job.h \
  apps/weft/main.c \
  apps/weft/run.c \
  apps/weft/source.c apps/weft/source.h \
  apps/weft/trial.c apps/weft/trial.h
if BUILD_TOOL
TESTS += t/52-tool.py t/53-tuning.py t/54-check.py
endif
EXTRA_DIST += t/52-tool.py t/53-tuning.py t/54-check.py t/52-tool.weft

if BUILD_TOOL
check_PROGRAMS += t/bench-driver
endif
t_bench_driver_CPPFLAGS = $(weft_CPPFLAGS)
t_bench_driver_LDADD = $(weft_LDADD)
