/* What each package is to an environment, and which of its libraries it cannot work without. */
#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "scan/frameworks.h"
#include "scan/scan.h"

#define STEM_SIZE 96

/* Words that tell one build of a library from another, without their digits. */
#define CHIP_WORDS \
    "sm sm[af] [af] cc compute maxwell pascal volta turing ampere ada hopper blackwell rubin"
#define BUILD_WORDS \
    CHIP_WORDS " cu cux cuda cudax gpu v old new legacy compat fallback generic ptx nocublaslt"

struct name {
    char stem[STEM_SIZE]; /* "ops" for lib_ops_sm90.so, which its other builds share */
    bool names_a_chip;
};

static struct name read_name(const char *text)
{
    struct name name = {0};

    text += strncmp(text, "lib", 3) == 0 ? 3 : 0;
    while (*(text += strspn(text, "_-")) && *text != '.') {
        const size_t used = strlen(name.stem);
        char word[32] = "";

        for (size_t length = 0; *text && !strchr("_-.", *text); text++) {
            if (!strchr(GP_DIGITS, *text) && length + 1 < sizeof word)
                word[length++] = gp_lower(*text);
        }
        name.names_a_chip |= gp_list_matches(CHIP_WORDS, word);
        if (*word && !gp_list_matches(BUILD_WORDS, word))
            gp_format(name.stem + used, STEM_SIZE - used, "%s%s", used ? "_" : "", word);
    }
    return name;
}

/* Every target has a suffix, and so is for one chip or family. */
static bool is_for_particular_chips(const struct gp_scanned *file)
{
    for (size_t i = 0; i < file->contents.set_count; i++) {
        const struct gp_code_set *set = &file->contents.sets[i];

        for (unsigned n = 0; set->presence != GP_STUBS && n < set->count; n++) {
            if (!set->codes[n].suffix)
                return false;
        }
    }
    return true;
}

/* Such as the profiler's library that Triton carries, or cubins that are chosen by the chip. */
static bool is_an_extra(const struct gp_scanned *file)
{
    const struct gp_cuda_library *library = gp_cuda_library_of_file(gp_file_name(file));

    return (library && library->is_optional) || strstr(file->field[GP_SCAN_PATH], "/lib/cupti") ||
           (!file->contents.is_linked && is_for_particular_chips(file));
}

static bool is_candidate(const struct gp_scanned *file)
{
    return file->contents.is_linked && gp_contents_has_kernels(&file->contents);
}

/* Names such as cublas.so are common, and count only within the framework's own packages. */
static bool mark_known_libraries(struct gp_scan_unit *unit)
{
    bool has_kernels = false;

    for (size_t i = 0; i < unit->count; i++) {
        struct gp_scanned *file = unit->files[i];
        const char *name = gp_file_name(file);

        file->is_main = unit->framework ? gp_list_matches(unit->framework->main_libraries, name)
                                        : unit->kind == GP_LOOSE_FILES && is_candidate(file) &&
                                              gp_framework_of_main_library(name);
        unit->has_known_main |= file->is_main;
        has_kernels |= file->is_main && is_candidate(file);
    }
    return has_kernels;
}

static bool is_named_as_main(const char *stem, const char *project)
{
    return *stem && (strcmp(stem, project) == 0 || gp_list_has("c core", stem));
}

/* The higher, the surer. cuDNN runs nothing without its "ops". */
static unsigned claim_to_be_main(const struct gp_scan_unit *unit, const struct gp_scanned *file,
                                 const char *stem, const char *project, uint64_t package_size)
{
    if (strcmp(stem, "cudnn_ops") == 0 || strcmp(stem, "cudnn_ops_infer") == 0)
        return 5;
    if (is_named_as_main(stem, project))
        return strcmp(stem, project) == 0 ? 4 : 3;
    /* A package of many libraries has no one that the others are named after. */
    for (size_t i = 0; unit->count <= 64 && i < unit->count; i++) {
        const struct name other = strstr(gp_file_name(unit->files[i]), stem)
                                      ? read_name(gp_file_name(unit->files[i]))
                                      : (struct name){0};

        if (*stem && is_candidate(unit->files[i]) && gp_starts_with_word(other.stem, stem) &&
            other.stem[strlen(stem)] == '_')
            return 2;
    }
    return file->contents.code_size > package_size / 4 * 3 && !is_for_particular_chips(file);
}

/* With it go its other builds, and the libraries that are made for one chip. */
static void mark_likely_library(struct gp_scan_unit *unit)
{
    const struct name project =
        read_name(unit->project + (gp_starts_with_word(unit->project, "nvidia-") ? 7 : 0));
    struct name best = {0};
    unsigned best_claim = 0;
    uint64_t size = 0;

    for (size_t i = 0; i < unit->count; i++)
        size += unit->files[i]->contents.code_size;
    for (size_t i = 0; i < unit->count; i++) {
        const struct gp_scanned *file = unit->files[i];
        struct name name;
        unsigned claim;

        if (!is_candidate(file))
            continue;
        name = read_name(gp_file_name(file));
        claim = name.names_a_chip ? 0 : claim_to_be_main(unit, file, name.stem, project.stem, size);
        if (claim > best_claim) {
            best = name;
            best_claim = claim;
        }
    }
    for (size_t i = 0; i < unit->count; i++) {
        struct gp_scanned *file = unit->files[i];
        const struct name name = read_name(gp_file_name(file));

        if (best_claim > 0 && is_candidate(file))
            file->is_main |= strcmp(name.stem, best.stem) == 0 || name.names_a_chip ||
                             is_for_particular_chips(file);
        else if (!is_candidate(file) && !unit->has_known_main)
            file->is_entry = file->contents.is_linked && is_named_as_main(name.stem, project.stem);
    }
}

void gp_find_role(struct gp_scan_unit *unit)
{
    bool is_optional = false, has_code = false, has_only_extras = true;

    if (unit->kind == GP_NAMED_FILE)
        return;
    if (unit->kind == GP_PACKAGE) {
        gp_split_package_name(gp_base_name(unit->name), unit->project, unit->version);
        unit->framework = gp_framework_of_project(unit->project);
        unit->is_framework = unit->framework && !unit->framework->host;
        unit->is_often_on_cpu =
            unit->framework && (unit->framework->is_often_on_cpu || strstr(unit->project, "-cpu"));
        unit->is_cuda_library = gp_is_cuda_project(unit->project, &is_optional);
    }
    if (mark_known_libraries(unit) || unit->kind == GP_LOOSE_FILES)
        return;
    mark_likely_library(unit);
    for (size_t i = 0; i < unit->count; i++) {
        if (gp_contents_has_kernels(&unit->files[i]->contents)) {
            has_code = true;
            has_only_extras &= is_an_extra(unit->files[i]);
        }
    }
    unit->is_optional = unit->is_cuda_library
                            ? is_optional
                            : (has_code && has_only_extras) || gp_has_fallback(unit->project);
}
