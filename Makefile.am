# The common settings. Each folder's local.mk adds its own targets.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)
# Programs hold their own copy of libweft, so those in the build folder are real executables that can be moved.
AM_LDFLAGS = -static

bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
include_HEADERS =
TESTS =
CLEANFILES =
EXTRA_DIST = bench/scaling.py build-aux/install-packages build-aux/man-page docs examples quickstart

dist_bin_SCRIPTS = build-aux/weft-embed
EMBED = $(SHELL) $(srcdir)/build-aux/weft-embed

# The manual and the examples keep their places, so that their links hold.
dist_doc_DATA = CHANGELOG.md LICENSE README.md
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)'
	cp -R $(srcdir)/docs $(srcdir)/examples '$(DESTDIR)$(docdir)'
	chmod -R u+w,go+rX '$(DESTDIR)$(docdir)'
uninstall-local:
	rm -rf '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(docdir)/examples'

# Each program's --help is its man page, so a cross build has none.
if NATIVE_BUILD
nodist_man1_MANS = $(bin_PROGRAMS:%$(EXEEXT)=%.1) weft-embed.1
endif
CLEANFILES += $(nodist_man1_MANS)
MAN_PAGE = $(SHELL) $(srcdir)/build-aux/man-page '$(PACKAGE_STRING)'
$(bin_PROGRAMS:%$(EXEEXT)=%.1): %.1: %$(EXEEXT) build-aux/man-page
	$(AM_V_GEN)$(MAN_PAGE) ./$< >$@.tmp && mv $@.tmp $@
weft-embed.1: build-aux/weft-embed build-aux/man-page
	$(AM_V_GEN)$(MAN_PAGE) $< >$@.tmp && mv $@.tmp $@

include core/local.mk
include t/fuzz/local.mk
include apps/common/local.mk
include apps/weft/local.mk
include apps/spin/local.mk
include apps/ilu/local.mk
include bench/ilu/local.mk
include apps/geodesic/local.mk
include apps/ensemble/local.mk
include bench/geodesic/local.mk
include bench/ensemble/local.mk
include apps/mpm/local.mk
include bench/mpm/local.mk
include t/local.mk
include bench/runtime/local.mk
