#!/bin/bash
# The rules of docs/architecture.md that keep the folders apart.
# shellcheck source=tests/support/tap.sh
. "$TEST_SOURCE/tests/support/tap.sh"

folders=(os base model json facts sources backends probe scan gate verdict bench health doctor compare report)

# The sources that the folders add to one variable.
sources_in() {
    find "$TEST_SOURCE/lib" -name files.am -exec sed -n "/^$1 += /,/[^\\]\$/p" {} + |
        grep -oE 'lib/[a-z_/]+\.c\b' | sed "s|^|$TEST_SOURCE/|"
}

test_a_folder_includes_only_from_those_before_it() {
    local folder allowed=kernels
    find "$TEST_SOURCE/lib" -mindepth 1 -maxdepth 1 -type d ! -name '.*' -printf '%f\n' | sort >found
    is found "$(printf '%s\n' "${folders[@]}" | sort)"
    for folder in "${folders[@]}"; do
        allowed+="|$folder"
        grep -rIE --include='*.[ch]' '^#include "' "$TEST_SOURCE/lib/$folder" >includes
        expect 1 grep -vE "#include \"($allowed)/" includes
    done
}

test_only_the_os_layer_goes_beyond_ISO_C() {
    local iso='assert|errno|float|inttypes|limits|math|stdarg|stdatomic|stdbool|stddef|stdint|stdio|stdlib|string|time'
    local source sources
    grep -rIE --include='*.[ch]' --exclude-dir=os '^#include <' "$TEST_SOURCE/lib" >includes
    expect 1 grep -vE "<($iso|gpuprobe|jansson|zip)\.h>" includes
    sources=$(sources_in core_sources; sources_in library_sources; sources_in linux_sources)
    # Without a feature macro, the C library's headers declare nothing else.
    for source in $sources; do
        # shellcheck disable=SC2046
        [[ $source == */lib/os/* ]] || expect 0 compile -std=c11 -Werror=implicit-function-declaration \
            -DGP_LIBDIR='""' -I"$TEST_SOURCE"{/include,/lib,} $(pkg-config --cflags jansson) -fsyntax-only "$source"
    done
}

test_only_its_folder_and_the_tables_name_OpenCL() {
    (cd "$TEST_SOURCE/lib" && grep -rIil --include='*.[ch]' --exclude-dir=opencl opencl . | sort) >naming
    is naming "$(printf '%s\n' ./backends/{backend,summary}.c ./doctor/{apis,vendors}.c ./scan/frameworks.c)"
}

test_the_core_builds_and_gates_with_the_C_library_alone() {
    local sources
    mapfile -t sources < <(sources_in core_sources; sources_in core_posix_sources)
    mkdir absent
    echo '#error the core must not need Jansson' >absent/jansson.h
    expect 0 compile -D_GNU_SOURCE -DGP_CORE -Iabsent -I"$TEST_SOURCE"{/include,/lib,} -o gate \
        "$TEST_SOURCE/examples/gate.c" "${sources[@]}" -ldl -lm -pthread
    [[ $CFLAGS != *-fsanitize* ]] || skip 'the stand-in needs the sanitizer in its caller'
    use_standin h200
    expect 0 ./gate
    is out 'fast path'
    STANDIN_MACHINES=tesla-k20c expect 0 ./gate
    has out 'cc is 3.5'
    GPUPROBE_SNAPSHOT=saved.json expect 0 ./gate
    is out 'fast path'
}

run_tests
