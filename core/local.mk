# libweft: the core, the backends, and the device code that it carries.
lib_LTLIBRARIES += libweft.la
include_HEADERS += include/weft.h
pkginclude_HEADERS = include/weft/algorithms.h include/weft/generic.h include/weft/map.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = weft.pc

libweft_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-semantic-interposition
libweft_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-Bsymbolic-functions -Wl,-z,nodelete
libweft_la_SOURCES = \
  core/argument.c core/backend.h core/buffer.c core/cache.c core/core.h core/device.c core/error.c core/event.c \
  core/graph.c core/include.c core/launch.c core/module.c core/object.c core/options.c core/pieces.c core/pinned.c \
  core/report.c core/signature.c core/source.c core/stream.c core/system.c core/transfer.c \
  core/profile.c core/trace.c core/tune.c \
  core/algorithms.h core/reduce.c core/scan.c core/sort.c \
  backends/cpu/backend.c backends/cpu/compiler.c backends/cpu/cpu.h backends/cpu/job.c backends/cpu/loader.c \
  backends/cpu/machine.c backends/cpu/pool.c backends/cpu/report.c backends/cpu/team.c \
  backends/gpu/backend.c backends/gpu/compiler.c backends/gpu/driver.h backends/gpu/gpu.h backends/gpu/queue.c \
  backends/gpu/report.c backends/gpu/vendor.c \
  backends/opencl/backend.c backends/opencl/device.c backends/opencl/driver.h backends/opencl/opencl.h \
  backends/opencl/program.c backends/unrolling.c backends/unrolling.h

DIALECT = \
  include/dialect/abi.h include/dialect/atomics.h include/dialect/finish.h include/dialect/kernel.h \
  include/dialect/math.h include/dialect/overloads.h include/dialect/ptx.h include/dialect/threads.h \
  include/dialect/types.h include/weft/map.h \
  backends/cpu/dialect.h backends/cpu/dialect_math.h backends/gpu/dialect.h backends/opencl/dialect.h

# The library's own kernels.
CORE_KERNELS = \
  kernels/core/fill.weft kernels/core/reduce.weft kernels/core/scan.weft kernels/core/sort.weft \
  kernels/core/words.weft

# What users include as <weft/NAME>. The installed copies are for reading.
kernellibdir = $(pkgdatadir)
dist_kernellib_DATA = kernels/lib/dual.weft kernels/lib/random.weft kernels/lib/vector.weft
dist_kernellib_DATA += kernels/lib/ode.weft kernels/lib/ode_codes.weft kernels/lib/ode_dense.weft \
  kernels/lib/ode_items.weft kernels/lib/ode_methods.weft kernels/lib/ode_step.weft kernels/lib/ode_sums.weft \
  kernels/lib/names.weft kernels/lib/sine.weft

EXTRA_DIST += $(DIALECT) $(CORE_KERNELS)
nodist_libweft_la_SOURCES = core/embedded.c
CLEANFILES += core/embedded.c
core/embedded.c: $(DIALECT) $(CORE_KERNELS) $(dist_kernellib_DATA) build-aux/weft-embed
	$(AM_V_GEN)$(MKDIR_P) core && { \
	  $(EMBED) weft_dialect_files $(srcdir) $(DIALECT) && \
	  $(EMBED) weft_core_files $(srcdir)/kernels/core $(CORE_KERNELS:kernels/core/%=%) && \
	  $(EMBED) weft_library_files $(srcdir)/kernels/lib $(dist_kernellib_DATA:kernels/lib/%=%); \
	} >$@.tmp && mv $@.tmp $@
