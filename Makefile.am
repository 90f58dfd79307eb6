ACLOCAL_AMFLAGS = -I m4

## 64-bit file offsets, so that stat and readdir work on the 32-bit Jetsons.
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DGP_LIBDIR='"$(libdir)"' \
	-I$(top_srcdir)/include -I$(top_srcdir)/lib -I$(top_srcdir) $(JANSSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -fvisibility=hidden $(WARNING_CFLAGS)

include_HEADERS = include/gpuprobe.h
pkgconfig_DATA = pkgconfig/gpuprobe.pc

## The fragments below add to these.
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
man_pages =
dist_doc_DATA =
dist_pkgdata_DATA =
TESTS =
CLEANFILES = $(man_pages)
EXTRA_DIST = quickstart

include lib/lib.am
include examples/examples.am
include docs/docs.am
include tests/tests.am
include lib/bench/bench.am
include tests/bench.am
include tests/core.am
include tests/faults.am

## A fragment for each part that brings its own sources, programs, pages and tests.
include lib/sources/nvml.am
include lib/sources/opencl.am
include lib/compare/compare.am
include lib/doctor/doctor.am
include examples/samples.am
