# GPUPROBE_KERNELS
# ----------------
# Finds the compilers for device code, and describes the outcome in $kernels_summary.
AC_DEFUN([GPUPROBE_KERNELS], [
AC_ARG_VAR([NVCC], [CUDA compiler, for the tuned kernels])
AC_ARG_VAR([NVCCFLAGS], [extra flags for NVCC])
AC_ARG_VAR([NVCC_TARGETS], [compute capabilities of the tuned kernels @<:@75 80 89 90 100 120@:>@])
AC_ARG_VAR([CLANG], [clang with the NVPTX target, for the portable kernels])

_GPUPROBE_KERNEL_COMPILER([nvcc], [NVCC], [tuned], [fatbin], [-arch=sm_75 -std=c++17 -fatbin])
AC_SUBST([PORTABLE_FLAGS], ["-x cuda --cuda-device-only --cuda-gpu-arch=sm_20 -nocudainc \
-nocudalib --cuda-path=/nonexistent --target=x86_64-linux-gnu \
-Xclang -target-feature -Xclang +ptx32 -std=c++17 -O3 -S"])
_GPUPROBE_KERNEL_COMPILER([clang], [CLANG], [portable], [ptx], [$PORTABLE_FLAGS])

NVCC_GENCODE=
NVCC_HOPPER=
AS_IF([test -n "$NVCC"], [
  kernels_known=" `$NVCC --list-gpu-code | tr '\n' ' '`"
  kernels_tuned="$kernels_tuned for"
  for target in ${NVCC_TARGETS:-75 80 89 90 100 120}; do
    AS_CASE([$kernels_known], [*" sm_$target "*], [], [continue])
    kernels_tuned="$kernels_tuned sm_$target"
    NVCC_GENCODE="$NVCC_GENCODE -gencode=arch=compute_$target,code=sm_$target"
    dnl PTX serves the Jetsons and whatever is newer than the list.
    AS_CASE([$target], [80|90],
      [NVCC_GENCODE="$NVCC_GENCODE -gencode=arch=compute_$target,code=compute_$target"])
  done
  AS_IF([test -z "$NVCC_GENCODE"], [AC_MSG_ERROR([$NVCC knows none of NVCC_TARGETS])])
  AS_IF([_GPUPROBE_TRY_KERNEL([$NVCC -gencode=arch=compute_90a,code=sm_90a -cubin])],
    [NVCC_HOPPER=$NVCC kernels_tuned="$kernels_tuned sm_90a"])
])
AC_SUBST([NVCC_GENCODE])
AC_SUBST([NVCC_HOPPER])

kernels_summary="  tuned kernels:     $kernels_tuned
  portable kernels:  $kernels_portable"
])

# _GPUPROBE_TRY_KERNEL(COMMAND)
AC_DEFUN([_GPUPROBE_TRY_KERNEL],
[echo '__attribute__((global)) void kernel() {}' >conftest.cu &&
  $1 conftest.cu -o conftest.image >&AS_MESSAGE_LOG_FD 2>&1])

# _GPUPROBE_KERNEL_COMPILER(PROGRAM, VARIABLE, KIND, SUFFIX, FLAGS)
# Leaves VARIABLE empty unless the compiler works, and says why in $kernels_KIND.
AC_DEFUN([_GPUPROBE_KERNEL_COMPILER], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do not compile the $3 kernels])])
AS_IF([test "x$with_$1" = xno], [$2= kernels_why="--without-$1"], [
  AC_PATH_PROG([$2], [$1], [], [$PATH$PATH_SEPARATOR${CUDA_HOME:-/usr/local/cuda}/bin])
  kernels_why="$1 was not found"
])
AS_IF([test -n "$$2"], [
  AC_MSG_CHECKING([whether $$2 compiles device code])
  AS_IF([_GPUPROBE_TRY_KERNEL([$$2 $5])], [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no]); kernels_why="$$2 does not work; see config.log" $2=])
])
AS_IF([test -n "$$2"], [kernels_$3="built with $$2"],
  [test "x$with_$1" = xyes], [AC_MSG_ERROR([--with-$1 was given, but $kernels_why])],
  [test -f "$srcdir/kernels/prebuilt/support.$4"], [kernels_$3="from the release ($kernels_why)"],
  [kernels_$3="none ($kernels_why)"])
])
