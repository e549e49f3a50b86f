# The fuzzers. They need a build by Clang with -fsanitize=fuzzer-no-link; docs/developing.md has the commands.
FUZZERS =
EXTRA_PROGRAMS += $(FUZZERS)
CLEANFILES += $(FUZZERS)
EXTRA_DIST += t/fuzz/fuzz.h t/fuzz/run t/fuzz/seeds
$(FUZZERS): private AM_LDFLAGS += -fsanitize=fuzzer
t/fuzz/%.o: AM_CPPFLAGS += -I$(srcdir)/apps

.PHONY: check-fuzz
check-fuzz: $(FUZZERS)
	printf '%s\n' $(FUZZERS) | xargs -n 1 -P "$$(nproc)" $(srcdir)/t/fuzz/run

FUZZERS += t/fuzz/source
t_fuzz_source_LDADD = libweft.la

FUZZERS += t/fuzz/table t/fuzz/text
t_fuzz_table_LDADD = $(APP_LDADD) $(CSV_LIBS)
t_fuzz_text_LDADD = $(APP_LDADD)

FUZZERS += t/fuzz/npy t/fuzz/numbers t/fuzz/results
t_fuzz_npy_LDADD = $(APP_LDADD)
t_fuzz_numbers_LDADD = $(APP_LDADD)
t_fuzz_results_SOURCES = \
  t/fuzz/results.c apps/weft/bench/html.c apps/weft/bench/print.c apps/weft/bench/regressions.c apps/weft/bench/sheet.c
t_fuzz_results_CPPFLAGS = $(weft_CPPFLAGS)
t_fuzz_results_LDADD = $(weft_LDADD)

FUZZERS += t/fuzz/inputs t/fuzz/names
t_fuzz_inputs_CPPFLAGS = $(ENSEMBLE_CPPFLAGS)
t_fuzz_inputs_LDADD = $(ENSEMBLE_LDADD)
t_fuzz_names_LDADD = $(APP_LDADD)
