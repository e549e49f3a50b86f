# WEFT_MPI
# Looks for MPI, and defines the conditional HAVE_MPI. A WEFT_PROGRAM that names "mpi" is built with or without it.
AC_DEFUN([WEFT_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi=MODULE], [the pkg-config module of the MPI to use, such as ompi-c or mpich])],
  [], [with_mpi=auto])
weft_mpi=$with_mpi
AS_CASE([$with_mpi], [auto | yes],
  [for weft_mpi in mpi-c ompi-c mpich; do PKG_CHECK_EXISTS([$weft_mpi], [break]); done])
AS_IF([test "$with_mpi" != no], [PKG_CHECK_MODULES([MPI], [$weft_mpi], [],
  [AS_IF([test "$with_mpi" != auto], [AC_MSG_ERROR([MPI was not found: $MPI_PKG_ERRORS])])
   AC_MSG_WARN([MPI was not found, so the applications will run on one device only])
   with_mpi=no])])
AM_CONDITIONAL([HAVE_MPI], [test "$with_mpi" != no])
AC_ARG_VAR([MPIEXEC], [the launcher that belongs to the MPI, for the tests])
AS_IF([test "$with_mpi" = no], [MPIEXEC=], [AC_CHECK_PROGS([MPIEXEC], [mpiexec])])
weft_have_MPI=yes
m4_set_add([weft_libraries], [mpi])
])
