# The fuzzers. They need a build by Clang with -fsanitize=fuzzer-no-link; docs/developing.md has the commands.
FUZZERS =
EXTRA_PROGRAMS += $(FUZZERS)
CLEANFILES += $(FUZZERS)
EXTRA_DIST += t/fuzz/fuzz.h t/fuzz/run t/fuzz/seeds
FUZZ_LINKING = $(AM_LDFLAGS) -fsanitize=fuzzer

.PHONY: check-fuzz
check-fuzz: $(FUZZERS)
	printf '%s\n' $(FUZZERS) | xargs -n 1 -P "$$(nproc)" $(srcdir)/t/fuzz/run

FUZZERS += t/fuzz/source
t_fuzz_source_CPPFLAGS = $(APP_CPPFLAGS)
t_fuzz_source_LDFLAGS = $(FUZZ_LINKING)
t_fuzz_source_LDADD = libweft.la

FUZZERS += t/fuzz/table t/fuzz/text
t_fuzz_table_CPPFLAGS = $(APP_CPPFLAGS)
t_fuzz_table_LDFLAGS = $(FUZZ_LINKING)
t_fuzz_table_LDADD = $(APP_LDADD) $(CSV_LIBS)
t_fuzz_text_CPPFLAGS = $(APP_CPPFLAGS)
t_fuzz_text_LDFLAGS = $(FUZZ_LINKING)
t_fuzz_text_LDADD = $(APP_LDADD)
