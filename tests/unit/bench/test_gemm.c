/* The gemm benchmarks over the stand-in driver: shapes, choice of kernel, and verification. */
#include "support/bench.h"

#include "kernels/shared/gemm_data.h"

#include <math.h>
#include <stdio.h>

static const char *const benchmarks[] = {"gemm.fp64", "gemm.fp32", "gemm.tf32", "gemm.fp16",
                                         "gemm.bf16", "gemm.fp8",  "gemm.int8"};

static const gpuprobe_snapshot *snapshot;
static const char *measured;

static void multiply(const char *name, const char *settings, int status)
{
    char words[128];

    ck_assert_int_gt(snprintf(words, sizeof(words), "%s %s", name, settings), 0);
    measured = name;
    snapshot = measure_with(options_of(NULL), words, status);
}

/* The first two benchmarks need no tensor cores, and so have portable kernels. */
static void needs_kernels_for(int benchmark)
{
    needs_any_kernels();
    if (benchmark < 2)
        return;
    needs_hopper_kernels();
    if (getenv("TEST_EMULATED"))
        skip_case("qemu's floating point would take minutes over the tensor types");
}

#define needs_tensor_kernels() needs_kernels_for(2)

static void *use_with_cublas(const char *machine)
{
    void *standin = use_standin(machine);

    load_built("tests/standin/.libs/libcublasLt.so.13");
    return standin;
}

static const char *result(const char *field)
{
    return result_text(snapshot, 0, measured, field);
}

static void assert_no_figure(const char *status, const char *reason)
{
    ck_assert_str_eq(result("status"), status);
    assert_contains(result_reason(snapshot, measured), reason);
}

/* Integers are checked exactly, so an earlier check than the bits' finds what is wrong. */
static void assert_wrong(const char *reason)
{
    const bool is_exact = strcmp(measured, "gemm.int8") == 0;

    assert_no_figure("wrong", is_exact && strstr(reason, "bits") ? "of the product" : reason);
}

static void assert_verified_by(const char *kernel)
{
    ck_assert_str_eq(result("verified"), "true");
    ck_assert_str_eq(result("kernel"), kernel);
}

START_TEST(any_shape_is_verified_and_counted_without_its_padding)
{
    static const struct {
        const char *setting;
        double operations;
    } shapes[] = {
        {"shape=1x1x1", 2},
        {"shape=257x3x129", 198918},
        {"shape=5x259x1", 2590},
        {"shape=1x1x901", 1802},
    };

    needs_kernels_for(_i);
    use_standin("h200");
    setenv("STANDIN_STEP", "0.01", 1);
    for (int i = 0; i < COUNT(shapes); i++) {
        multiply(benchmarks[_i], shapes[i].setting, GPUPROBE_OK);
        ck_assert_str_eq(result("verified"), "true");
        ck_assert_str_eq(result("shape"), strchr(shapes[i].setting, '=') + 1);

        const double seconds = strstr(result("tiling"), "split") ? 0.02 : 0.01;

        ck_assert_double_eq_tol(
            result_number(snapshot, measured, "rate") * seconds / shapes[i].operations, 1, 1e-3);
    }
}
END_TEST

START_TEST(a_flipped_bit_is_caught)
{
    needs_kernels_for(_i);
    use_standin("h200");
    setenv("STANDIN_FLIP", "0", 1);
    multiply(benchmarks[_i], "shape=256x256x32", GPUPROBE_ERROR_FAILED);
    assert_wrong("different bits");
}
END_TEST

static const struct {
    const char *name, *reason;
} faults[] = {
    {"stuck", "different bits"},    {"short", "of the product"},
    {"coarse", "of the product"},   {"row", "row 1 of the product differs"},
    {"blank", "row 0, column 0"},   {"unsummed", "row 0 of the product differs"},
    {"unchecked", "wrote nothing"},
};

START_TEST(a_fault_that_every_run_repeats_is_caught)
{
    const int fault = _i % COUNT(faults);

    needs_kernels_for(_i / COUNT(faults));
    use_standin("h200");
    setenv("STANDIN_GEMM_FAULT", faults[fault].name, 1);
    multiply(benchmarks[_i / COUNT(faults)], "shape=131x77x63", GPUPROBE_ERROR_FAILED);
    assert_wrong(faults[fault].reason);
}
END_TEST

START_TEST(hopper_uses_wgmma_unless_told_otherwise)
{
    needs_tensor_kernels();
    use_standin("h200");
    multiply(benchmarks[_i], "shape=64x64x64", GPUPROBE_OK);
    assert_verified_by("wgmma");
    ck_assert_str_eq(result("note"), "-");
    multiply(benchmarks[_i], "shape=64x64x64 kernel=mma", GPUPROBE_OK);
    assert_verified_by("mma");
    assert_contains(result("note"), "does not reach");
}
END_TEST

START_TEST(turing_has_fp16_and_int8_alone)
{
    needs_tensor_kernels();
    use_standin(h200_with("attribute 75 7\nattribute 76 5"));
    multiply("gemm.fp16", "shape=64x64x64", GPUPROBE_OK);
    assert_verified_by("mma");
    ck_assert_str_eq(result("note"), "-");
    multiply("gemm.int8", "shape=64x64x64", GPUPROBE_OK);
    assert_verified_by("mma");
    multiply("gemm.bf16", "shape=64x64x64", GPUPROBE_OK);
    assert_no_figure("unsupported", "8.0");
    multiply("gemm.fp8", "shape=64x64x64", GPUPROBE_OK);
    assert_no_figure("unsupported", "8.9");
}
END_TEST

START_TEST(a_sum_too_long_for_the_fp8_accumulator_is_made_in_parts)
{
    needs_tensor_kernels();
    /* One SM has no other reason to split K. */
    use_standin(h200_with("attribute 16 1"));
    multiply("gemm.fp8", "shape=1x1x20000", GPUPROBE_OK);
    ck_assert_ptr_null(strstr(result("tiling"), "split"));
    multiply("gemm.fp8", "shape=1x1x40000", GPUPROBE_OK);
    assert_verified_by("wgmma");
    assert_contains(result("tiling"), "split");
}
END_TEST

START_TEST(a_long_k_with_few_tiles_is_split_and_its_faults_are_caught)
{
    needs_kernels_for(_i);
    use_standin("h200");
    setenv("STANDIN_FREE_MEMORY", "100000000", 1);
    multiply(benchmarks[_i], "shape=17x9x16001", GPUPROBE_OK);
    ck_assert_str_eq(result("verified"), "true");
    assert_contains(result("tiling"), " split ");
    setenv("STANDIN_GEMM_FAULT", "stuck", 1);
    multiply(benchmarks[_i], "shape=17x9x16001", GPUPROBE_ERROR_FAILED);
    ck_assert_str_eq(result("status"), "wrong");
}
END_TEST

START_TEST(a_few_rows_get_a_tile_of_few_rows)
{
    needs_kernels_for(_i);
    needs_tuned_kernels();
    use_standin("h200");
    setenv("STANDIN_FREE_MEMORY", "100000000", 1);
    multiply(benchmarks[_i], "shape=5x8192x512", GPUPROBE_OK);
    ck_assert_int_le(strtol(result("tiling"), NULL, 10), 16);
}
END_TEST

/* The stand-in charges for each launch, which no model expects. */
START_TEST(a_trial_overrules_the_model)
{
    needs_any_kernels();
    use_standin("h200");
    setenv("STANDIN_STEP", "0.01", 1);
    multiply("gemm.fp32", "shape=64x64x192 time=1ms", GPUPROBE_OK);
    assert_contains(result("tiling"), "split");
    setenv("STANDIN_STEP", "0.0001", 1);
    multiply("gemm.fp32", "shape=64x64x192 time=1ms", GPUPROBE_OK);
    ck_assert_ptr_null(strstr(result("tiling"), "split"));
}
END_TEST

/* Attribute 97 is the shared memory that a block can have, and the stand-in refuses any more. */
static const struct {
    const char *attributes, *benchmark;
} mma_chips[] = {
    {"attribute 75 7\nattribute 76 5\nattribute 97 65536", "gemm.fp16"},
    {"attribute 75 7\nattribute 76 5\nattribute 97 65536", "gemm.int8"},
    {"attribute 75 8\nattribute 76 0\nattribute 97 166912", "gemm.tf32"},
    {"attribute 75 8\nattribute 76 6\nattribute 97 101376", "gemm.bf16"},
    {"attribute 75 8\nattribute 76 9\nattribute 97 101376", "gemm.fp8"},
    {"attribute 75 12\nattribute 76 0\nattribute 97 101376", "gemm.int8"},
};

static void use_mma_chip(int chip, const char *more)
{
    char changes[160];

    needs_tensor_kernels();
    ck_assert_int_gt(snprintf(changes, sizeof changes, "%s\n%s", mma_chips[chip].attributes, more),
                     0);
    use_standin(h200_with(changes));
}

START_TEST(mma_fits_its_tiling_to_the_shape)
{
    const char *name = mma_chips[_i].benchmark;

    use_mma_chip(_i, "attribute 16 40");
    setenv("STANDIN_FREE_MEMORY", "100000000", 1);
    multiply(name, "shape=5x5003x500", GPUPROBE_OK);
    assert_verified_by("mma");
    ck_assert_int_eq(strtol(result("tiling"), NULL, 10), 16);
    assert_contains(result("tiling"), " swapped");
    multiply(name, "shape=5003x5x500", GPUPROBE_OK);
    assert_verified_by("mma");
    assert_contains(result("tiling"), "x16x");
    multiply(name, "shape=17x9x16001", GPUPROBE_OK);
    assert_verified_by("mma");
    assert_contains(result("tiling"), " split ");
    multiply(name, "shape=1x1x1", GPUPROBE_OK);
    assert_verified_by("mma");
}
END_TEST

/* Launches are so short here that every offer is tried. */
START_TEST(every_mma_tiling_that_is_offered_fits_the_chip)
{
    use_mma_chip(_i, "attribute 16 1");
    setenv("STANDIN_STEP", "0.0001", 1);
    multiply(mma_chips[_i].benchmark, "shape=509x250x130 time=1ms", GPUPROBE_OK);
    assert_verified_by("mma");
}
END_TEST

START_TEST(a_tiling_whose_padding_does_not_fit_gives_way_to_one_that_does)
{
    use_mma_chip(_i, "attribute 16 40");
    setenv("STANDIN_FREE_MEMORY", "8388608", 1);
    multiply("gemm.fp16", "shape=1x1x40000", GPUPROBE_OK);
    assert_verified_by("mma");
    setenv("STANDIN_FREE_MEMORY", "4194304", 1);
    multiply("gemm.fp16", "shape=1x1x40000", GPUPROBE_ERROR_FAILED);
    assert_no_figure("no_memory", "needs 7 MiB, and 4 MiB may be used");
}
END_TEST

START_TEST(mma_catches_a_fault_in_a_split_or_swapped_product)
{
    use_mma_chip(3, "attribute 16 40");
    setenv("STANDIN_GEMM_FAULT", faults[_i].name, 1);
    multiply("gemm.bf16", "shape=5x259x63", GPUPROBE_ERROR_FAILED);
    ck_assert_str_eq(result("status"), "wrong");
    multiply("gemm.bf16", "shape=17x9x1501", GPUPROBE_ERROR_FAILED);
    ck_assert_str_eq(result("status"), "wrong");
    assert_contains(result("tiling"), " split ");
}
END_TEST

/* At 10 MHz the whole product is too long for a trial, and only its first tiles are timed. */
START_TEST(timing_chooses_the_mma_tiling_of_a_default_and_of_a_long_product)
{
    static const struct {
        const char *favourite, *tiling;
    } kernels[] = {{"256x128x64", "256x128x32"}, {"128x128x64", "128x128x32"}};
    const bool is_long = _i;

    use_mma_chip(3, is_long ? "attribute 16 1\nattribute 13 10000" : "attribute 16 1");
    setenv("STANDIN_FREE_MEMORY", is_long ? "100000000" : "2000000", 1);
    setenv("STANDIN_STEP", "0.000001", 1);
    setenv("STANDIN_MMA_RATE", is_long ? "4e10" : "3e11", 1);
    for (int i = 0; i < COUNT(kernels); i++) {
        setenv("STANDIN_MMA_FAVOURITE", kernels[i].favourite, 1);
        multiply("gemm.bf16", is_long ? "shape=1024x1024x64 time=1ms" : "time=1ms", GPUPROBE_OK);
        assert_verified_by("mma");
        ck_assert_str_eq(result("tiling"), kernels[i].tiling);
    }
}
END_TEST

START_TEST(a_result_says_where_a_faster_instruction_may_exist)
{
    static const struct {
        const char *capability, *benchmark, *note;
    } cases[] = {
        {"attribute 75 8\nattribute 76 9", "gemm.fp8", "-"},
        {"attribute 75 12\nattribute 76 0", "gemm.int8", "-"},
        {"attribute 75 12\nattribute 76 0", "gemm.fp8",
         "block-scaled fp8 may be up to twice as fast on this chip"},
        {"attribute 75 13\nattribute 76 0", "gemm.bf16",
         "this chip is newer than the kernel, and mma.sync may not reach its limit"},
    };

    needs_tensor_kernels();
    use_standin(h200_with(cases[_i].capability));
    multiply(cases[_i].benchmark, "shape=64x64x64", GPUPROBE_OK);
    assert_verified_by("mma");
    ck_assert_str_eq(result("note"), cases[_i].note);
}
END_TEST

START_TEST(short_runs_are_replayed_and_still_checked)
{
    needs_kernels_for(_i);

    void *standin = use_standin("h200");

    multiply(benchmarks[_i], "shape=8x8x8", GPUPROBE_OK);
    ck_assert_uint_eq(take_counts(standin).replays, 0);
    setenv("STANDIN_STEP", "0.00001", 1);
    multiply(benchmarks[_i], "shape=8x8x8 time=1ms", GPUPROBE_OK);
    ck_assert_uint_gt(take_counts(standin).replays, 0);
    ck_assert_double_eq_tol(result_number(snapshot, measured, "rate"), 1024 / 1e-5, 1e5);
    setenv("STANDIN_FLIP", "0", 1);
    multiply(benchmarks[_i], "shape=64x64x32 time=1ms", GPUPROBE_ERROR_FAILED);
    ck_assert_str_eq(result("status"), "wrong");
}
END_TEST

/* An H200's pins carry 4,814 GB/s, and its fp32 lanes keep up with 14 operations for each byte. */
START_TEST(the_roofline_is_the_lower_of_arithmetic_and_memory)
{
    needs_any_kernels();
    use_standin("h200");
    multiply("gemm.fp32", "shape=128x128x128", GPUPROBE_OK);
    ck_assert_double_eq(result_number(snapshot, measured, "of_roofline"),
                        result_number(snapshot, measured, "of_peak"));
    multiply("gemm.fp32", "shape=1x1000x100", GPUPROBE_OK);

    const double seconds = 2e5 / result_number(snapshot, measured, "rate");

    ck_assert_double_eq_tol(result_number(snapshot, measured, "of_roofline") * seconds * 4814e9,
                            4 * (100 + 100000 + 1000), 100);
}
END_TEST

START_TEST(cublas_runs_by_name_under_the_same_checks)
{
    needs_kernels_for(_i);
    use_with_cublas("h200");
    multiply(benchmarks[_i], "shape=131x77x63 kernel=cublas", GPUPROBE_OK);
    assert_verified_by("cublas");
    assert_contains(result("tiling"), "cuBLASLt 13.1.2");
    for (int i = 0; i < COUNT(faults); i++) {
        setenv("STANDIN_GEMM_FAULT", faults[i].name, 1);
        multiply(benchmarks[_i], "shape=131x77x62 kernel=cublas", GPUPROBE_ERROR_FAILED);
        ck_assert_str_eq(result("status"), "wrong");
    }
}
END_TEST

START_TEST(cublas_is_the_default_only_where_our_kernel_falls_short)
{
    static const struct {
        const char *capability, *kernel;
    } chips[] = {
        {"attribute 75 8\nattribute 76 9", "mma"},
        {"attribute 75 9\nattribute 76 0", "wgmma"},
        {"attribute 75 10\nattribute 76 0", "cublas"},
        {"attribute 75 11\nattribute 76 0", "cublas"},
        {"attribute 75 12\nattribute 76 0", "mma"},
    };

    needs_tensor_kernels();
    use_with_cublas(h200_with(chips[_i].capability));
    multiply("gemm.bf16", "shape=64x64x64", GPUPROBE_OK);
    assert_verified_by(chips[_i].kernel);
    ck_assert_str_eq(result("note"), "-");
    multiply("gemm.fp32", "shape=64x64x64", GPUPROBE_OK);
    assert_verified_by("tuned");
}
END_TEST

START_TEST(without_a_working_cublas_blackwell_keeps_mma_and_its_note)
{
    needs_tensor_kernels();
    use_with_cublas(h200_with("attribute 75 10\nattribute 76 0"));
    setenv("STANDIN_CUBLAS", _i ? "empty" : "broken", 1);
    multiply("gemm.bf16", "shape=64x64x64", GPUPROBE_OK);
    assert_verified_by("mma");
    assert_contains(result("note"), "does not reach");
    assert_contains(result("note"), "needs cuBLASLt");
    multiply("gemm.bf16", "shape=64x64x64 kernel=cublas", GPUPROBE_OK);
    assert_no_figure("unsupported", _i ? "no algorithm" : "cublasLtCreate failed");
}
END_TEST

START_TEST(a_kernel_that_an_old_nvcc_left_out_is_explained)
{
    needs_tensor_kernels();
    use_standin(h200_with("attribute 75 8\nattribute 76 9"));
    setenv("STANDIN_LEFT_OUT", "gemm_fp8_mma_64x16x128", 1);
    multiply("gemm.fp8", "shape=64x16x128", GPUPROBE_OK);
    assert_no_figure("unsupported", "needs a newer nvcc");
}
END_TEST

START_TEST(the_default_shrinks_to_half_of_the_free_memory)
{
    /* Three fp32 matrices of side 256 take 768 KiB. */
    needs_any_kernels();
    use_standin("h200");
    setenv("STANDIN_FREE_MEMORY", "2000000", 1);
    multiply("gemm.fp32", "", GPUPROBE_OK);
    ck_assert_str_eq(result("shape"), "256x256x256");
    setenv("STANDIN_FREE_MEMORY", "1500000", 1);
    multiply("gemm.fp32", "", GPUPROBE_OK);
    ck_assert_str_eq(result("shape"), "128x128x128");
}
END_TEST

START_TEST(a_shape_that_does_not_fit_is_refused)
{
    static const char *const shapes[] = {
        "size=4096", "size=1GiB", "shape=1073741824x1073741824x1073741824", "shape=1x1x1073741824"};

    needs_any_kernels();
    use_standin("h200");
    for (int i = 0; i < COUNT(shapes); i++) {
        multiply("gemm.fp32", shapes[i], GPUPROBE_ERROR_FAILED);
        assert_no_figure("no_memory", "MiB may be used");
    }
}
END_TEST

START_TEST(encodings_decode_as_their_standards_say)
{
    static const struct {
        struct gp_gemm_format format;
        uint64_t encoding;
        double value;
    } cases[] = {
        {GP_GEMM_FP64, 0xc00921fb54442d18, -M_PI},
        {GP_GEMM_FP32, 0x3f800001, 1 + 0x1p-23},
        {GP_GEMM_TF32, 0xbf802000, -1 - 0x1p-10},
        {GP_GEMM_FP16, 0x7bff, 65504},
        {GP_GEMM_FP16, 0x0001, 0x1p-24},
        {GP_GEMM_BF16, 0x4049, 3.140625},
        {GP_GEMM_FP8, 0xfe, -448},
        {GP_GEMM_FP8, 0x00, 0},
        {GP_GEMM_INT8, 0x80, -128},
        {GP_GEMM_INT32, 0xfffffffe, -2},
    };

    for (int i = 0; i < COUNT(cases); i++)
        ck_assert_double_eq(gp_gemm_decode(cases[i].format, cases[i].encoding), cases[i].value);
}
END_TEST

START_TEST(operands_are_near_uniform_and_use_every_bit_of_the_fraction)
{
    static const struct gp_gemm_format formats[] = {GP_GEMM_FP64, GP_GEMM_FP32, GP_GEMM_TF32,
                                                    GP_GEMM_FP16, GP_GEMM_BF16, GP_GEMM_FP8};
    const struct gp_gemm_format format = formats[_i];
    const uint32_t stored_bits = 8 * format.bytes - 1 - format.exponent_bits;
    const unsigned count = 20000;
    double sum = 0, squares = 0, ones[64] = {0};

    for (unsigned i = 0; i < count; i++) {
        const uint64_t encoding = gp_gemm_random(format, GP_GEMM_SEED_A, i);
        const double value = gp_gemm_decode(format, encoding);

        sum += value;
        squares += value * value;
        for (uint32_t bit = 0; bit < stored_bits; bit++)
            ones[bit] += (double)(encoding >> bit & 1);
    }
    ck_assert_double_eq_tol(sum / count, 0, 0.02);
    ck_assert_double_eq_tol(squares / count, 1.0 / 3, 0.04);
    for (uint32_t bit = 0; bit < stored_bits; bit++)
        ck_assert_double_eq_tol(ones[bit] / count,
                                bit < stored_bits - format.fraction_bits ? 0 : 0.5, 0.02);
}
END_TEST

void add_tests(TCase *tests)
{
    const int types = COUNT(benchmarks);

    tcase_add_test(tests, encodings_decode_as_their_standards_say);
    tcase_add_loop_test(tests, operands_are_near_uniform_and_use_every_bit_of_the_fraction, 0, 6);
    tcase_add_loop_test(tests, any_shape_is_verified_and_counted_without_its_padding, 0, types);
    tcase_add_loop_test(tests, a_flipped_bit_is_caught, 0, types);
    tcase_add_loop_test(tests, a_fault_that_every_run_repeats_is_caught, 0, types * COUNT(faults));
    tcase_add_test(tests, the_default_shrinks_to_half_of_the_free_memory);
    tcase_add_test(tests, a_shape_that_does_not_fit_is_refused);
    tcase_add_loop_test(tests, hopper_uses_wgmma_unless_told_otherwise, 2, types);
    tcase_add_test(tests, turing_has_fp16_and_int8_alone);
    tcase_add_test(tests, a_sum_too_long_for_the_fp8_accumulator_is_made_in_parts);
    tcase_add_loop_test(tests, a_long_k_with_few_tiles_is_split_and_its_faults_are_caught, 0,
                        types);
    tcase_add_loop_test(tests, a_few_rows_get_a_tile_of_few_rows, 0, types);
    tcase_add_test(tests, a_trial_overrules_the_model);
    tcase_add_loop_test(tests, mma_fits_its_tiling_to_the_shape, 0, COUNT(mma_chips));
    tcase_add_loop_test(tests, every_mma_tiling_that_is_offered_fits_the_chip, 0, COUNT(mma_chips));
    tcase_add_loop_test(tests, a_tiling_whose_padding_does_not_fit_gives_way_to_one_that_does, 0,
                        4);
    tcase_add_loop_test(tests, mma_catches_a_fault_in_a_split_or_swapped_product, 0, COUNT(faults));
    tcase_add_loop_test(tests, timing_chooses_the_mma_tiling_of_a_default_and_of_a_long_product, 0,
                        2);
    tcase_add_loop_test(tests, a_result_says_where_a_faster_instruction_may_exist, 0, 4);
    tcase_add_loop_test(tests, short_runs_are_replayed_and_still_checked, 0, types);
    tcase_add_test(tests, the_roofline_is_the_lower_of_arithmetic_and_memory);
    tcase_add_loop_test(tests, cublas_runs_by_name_under_the_same_checks, 0, types);
    tcase_add_loop_test(tests, cublas_is_the_default_only_where_our_kernel_falls_short, 0, 5);
    tcase_add_loop_test(tests, without_a_working_cublas_blackwell_keeps_mma_and_its_note, 0, 2);
    tcase_add_test(tests, a_kernel_that_an_old_nvcc_left_out_is_explained);
}
