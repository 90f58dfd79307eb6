/*
 * What the host and the health kernels agree on.
 *
 * Every block of a launch does the same work on the same random data, and reports a digest of every
 * bit of its results. So the blocks can be held against each other, and against the host:
 *
 *     void health_UNIT(struct gp_health_result *, uint32_t seed, uint32_t rounds, uint32_t words)
 *
 * `words` is the size of the dynamic shared memory. health_burn_UNIT sweeps memory as well, and has
 * a buffer and a struct gp_sweep in its place. health_sweep takes only the result and those two.
 */
#ifndef GP_KERNELS_HEALTH_H
#define GP_KERNELS_HEALTH_H

#include "memory.h"

#ifdef __OPENCL_VERSION__
#define fmaf fma
#elif !defined(__CUDACC__) && !defined(__CUDA__)
#include <math.h>
#endif

#if defined(__CUDACC__) || defined(__CUDA__)
#define GP_PRAGMA(words) _Pragma(#words)
#define GP_UNROLL(times) GP_PRAGMA(unroll times)
#else
#define GP_UNROLL(times)
#endif

/* The tests build kernels in which this spoils a result now and then. */
#ifndef GP_PLANT_IN_RESULT
#define GP_PLANT_IN_RESULT(bits, key) (bits)
#endif

#define GP_HEALTH_THREADS 256
#define GP_HEALTH_MOST_BLOCKS 4096
#define GP_HEALTH_CHAINS 8
#define GP_HEALTH_STEPS 32
/* With the kernel's own, a block takes all 65,536 registers of an SM. */
#define GP_HEALTH_REGISTERS 242
/* The first passes give each vector its own place, and the rest are random. */
#define GP_HEALTH_PLACE_PASSES 2

/* In a round of a burn: the vectors that a thread sweeps, and the instructions between them. */
#define GP_BURN_FP32_DEPTH 1
#define GP_BURN_FP32_REPEATS 2
#define GP_BURN_MMA_DEPTH 1
#define GP_HEALTH_MMAS 128
#define GP_BURN_WGMMA_DEPTH 12
#define GP_HEALTH_WGMMAS 16

#define GP_SM_UNKNOWN 0xffffffffu

struct gp_health_block {
    uint32_t threads; /* that reported */
    uint32_t digest;
    uint32_t sm;
    uint32_t cycles;
};

/* Starts as zeros. */
struct gp_health_result {
    uint32_t swept; /* vectors, so that a sweep which never ran cannot pass */
    uint32_t wrong_words;
    uint32_t wrong_vectors;
    uint32_t first_wrong; /* counted from the start of the sweep */
    union gp_vector found;
    struct gp_health_block blocks[GP_HEALTH_MOST_BLOCKS];
};

/* Checks that vectors hold the pattern of the pass before, and writes that of this one. */
struct gp_sweep {
    uint64_t first; /* in the buffer */
    uint64_t place; /* of the same vector, in all the memory under test */
    uint32_t count;
    uint32_t seed;
    uint32_t pass; /* the first has nothing to check */
    uint32_t writes;
};

GP_SHARED_FUNCTION uint32_t gp_health_next(uint32_t bits)
{
    return (bits ^ bits >> 15) * 0x2c1b3c6du + 0x9e3779b9u;
}

/* Each odd pass inverts the one before. */
GP_SHARED_FUNCTION union gp_vector gp_health_polarity(union gp_vector vector, uint32_t pass)
{
    for (int i = 0; i < 4; i++)
        vector.words[i] ^= 0u - pass % 2;
    return vector;
}

GP_SHARED_FUNCTION union gp_vector gp_health_random_pattern(uint32_t seed, uint32_t pass,
                                                            uint64_t place)
{
    union gp_vector vector = {{gp_random_bits(seed + pass / 2, place)}};

    for (int i = 1; i < 4; i++)
        vector.words[i] = gp_health_next(vector.words[i - 1]);
    return gp_health_polarity(vector, pass);
}

GP_SHARED_FUNCTION union gp_vector gp_health_pattern(uint32_t seed, uint32_t pass, uint64_t place)
{
    const union gp_vector own = {
        {(uint32_t)place, (uint32_t)(place >> 32), ~(uint32_t)place, ~(uint32_t)(place >> 32)}};

    return pass < GP_HEALTH_PLACE_PASSES ? gp_health_polarity(own, pass)
                                         : gp_health_random_pattern(seed, pass, place);
}

GP_SHARED_FUNCTION uint32_t gp_wrong_words(union gp_vector found, union gp_vector expected)
{
    uint32_t count = 0;

    for (int i = 0; i < 4; i++)
        count += found.words[i] != expected.words[i];
    return count;
}

/* All the data of one thread in one round follows from this. */
GP_SHARED_FUNCTION uint32_t gp_health_key(uint32_t seed, uint32_t round, uint32_t thread)
{
    return gp_random_bits(seed, (uint64_t)round * GP_HEALTH_THREADS + thread);
}

/* One to one in each argument, so that no single wrong result is lost. */
GP_SHARED_FUNCTION uint32_t gp_health_fold(uint32_t digest, uint32_t bits)
{
    return (digest << 5 | digest >> 27) + bits;
}

#define GP_HEALTH_TAKE(digest, bits, key) \
    ((digest) = gp_health_fold(digest, GP_PLANT_IN_RESULT(bits, key)))

GP_SHARED_FUNCTION uint32_t gp_health_int32(uint32_t key)
{
    uint32_t x = key, y = gp_health_next(key), digest = 0;

    for (int step = 0; step < GP_HEALTH_STEPS; step++) {
        const uint64_t product = (uint64_t)x * y;

        x = ((uint32_t)product ^ y >> (x & 31)) + key;
        y = (uint32_t)(product >> 32) - (x < y ? x | key : ~y << (x & 7));
        GP_HEALTH_TAKE(digest, x ^ y, key);
    }
    return digest;
}

union gp_single {
    uint32_t bits;
    float value;
};

union gp_double {
    uint64_t bits;
    double value;
};

/*
 * A factor has a magnitude in [1, 2), and a term one in [2^-15, 2). So nothing overflows or is
 * subnormal, and IEEE 754 leaves a fused multiply-add one answer.
 */
GP_SHARED_FUNCTION uint32_t gp_health_fp32(uint32_t key)
{
    union gp_single x[GP_HEALTH_CHAINS], factor, term;
    uint32_t bits = gp_health_next(key), digest = 0;

    factor.bits = (key & 0x807fffffu) | 0x3f800000u;
    term.bits = (bits & 0x87ffffffu) | 0x38000000u;
    for (int i = 0; i < GP_HEALTH_CHAINS; i++) {
        bits = gp_health_next(bits);
        x[i].bits = (bits & 0x87ffffffu) | 0x38000000u;
    }
    for (int step = 0; step < GP_HEALTH_STEPS; step++) {
        for (int i = 0; i < GP_HEALTH_CHAINS; i++) {
            x[i].value = fmaf(x[i].value, factor.value, term.value);
            GP_HEALTH_TAKE(digest, x[i].bits, key);
        }
    }
    return digest;
}

GP_SHARED_FUNCTION double gp_health_double(uint32_t bits, uint32_t keep, uint32_t set)
{
    union gp_double number;

    number.bits = (uint64_t)((bits & keep) | set) << 32 | gp_health_next(~bits);
    return number.value;
}

GP_SHARED_FUNCTION uint32_t gp_health_fp64(uint32_t key)
{
    const uint32_t bits = gp_health_next(key);
    const double factor = gp_health_double(key, 0x800fffffu, 0x3ff00000u);
    const double term = gp_health_double(bits, 0x80ffffffu, 0x3f000000u);
    union gp_double x;
    uint32_t digest = 0;

    x.value = gp_health_double(gp_health_next(bits), 0x80ffffffu, 0x3f000000u);
    for (int step = 0; step < GP_HEALTH_STEPS; step++) {
        x.value = fma(x.value, factor, term);
        GP_HEALTH_TAKE(digest, (uint32_t)x.bits, key);
        GP_HEALTH_TAKE(digest, (uint32_t)(x.bits >> 32), key);
    }
    return digest;
}

GP_SHARED_FUNCTION uint32_t gp_health_burn_fp32(uint32_t key)
{
    uint32_t digest = 0;

    for (uint32_t i = 0; i < GP_BURN_FP32_REPEATS; i++)
        digest = gp_health_fold(digest, gp_health_fp32(key ^ i * 0x85ebca6bu));
    return digest;
}

/* Each value depends on its neighbour's, so all of them are held at once. */
GP_SHARED_FUNCTION uint32_t gp_health_registers(uint32_t key)
{
    uint32_t held[GP_HEALTH_REGISTERS], digest = 0;

    held[0] = key;
    GP_UNROLL(GP_HEALTH_REGISTERS)
    for (int i = 1; i < GP_HEALTH_REGISTERS; i++)
        held[i] = held[i - 1] * 0x2c1b3c6du + key;
    GP_UNROLL(1)
    for (int step = 0; step < GP_HEALTH_CHAINS; step++) {
        GP_UNROLL(GP_HEALTH_REGISTERS)
        for (int i = 0; i < GP_HEALTH_REGISTERS; i++)
            held[i] = gp_health_fold(held[i], held[(i + 1) % GP_HEALTH_REGISTERS]);
    }
    GP_UNROLL(GP_HEALTH_REGISTERS)
    for (int i = 0; i < GP_HEALTH_REGISTERS; i++)
        GP_HEALTH_TAKE(digest, held[i], key);
    return digest;
}

/* What a round leaves in a word of shared memory. Each odd round inverts the one before. */
GP_SHARED_FUNCTION uint32_t gp_health_shared_word(uint32_t seed, uint32_t round, uint32_t word)
{
    return gp_random_bits(seed + round / 2, word) ^ (0u - round % 2);
}

#endif
