gpuprobe-devicequery(1)

# NAME

gpuprobe-devicequery - list the CUDA devices as NVIDIA's deviceQuery does

# SYNOPSIS

*gpuprobe-devicequery* [_option_...]

# DESCRIPTION

Prints the lines of the deviceQuery sample: a block for each device, the peer
access between each pair, a summary, and *Result = PASS*. It needs only the
driver, and creates no context.

A line whose value is not known is left out. Where no CUDA runtime is installed,
its version reads *unknown*.

# OPTIONS

One dash does as well as two.

*--from* _file_
	Show a snapshot that *gpuprobe-info --json* saved; *-* is standard input.

*--timeout* _seconds_
	Give up on a driver that does not answer (default 30).

*-h*, *--help*, *--version*
	Print the usage, or the version.

# EXIT STATUS

0 with *Result = PASS*. 1 with *Result = FAIL*, and the reason on standard
error. 2 for bad usage or input. 3 if the driver did not answer in time.

# SEE ALSO

*gpuprobe-info*(1), *gpuprobe-doctor*(1), *gpuprobe-bandwidthtest*(1),
*gpuprobe-matrixmul*(1)
