// The frame of every health kernel; see health.h. A unit is a type whose round() gives a digest.
#pragma once

#include "kernels/shared/health.h"
#include "vector.cuh"

// The tests build kernels in which these plant a fault.
#ifndef GP_PLANT_IN_ADDRESS
#define GP_PLANT_IN_ADDRESS(address, place) (address)
#define GP_PLANT_IN_CELL(vector, place) (vector)
#define GP_PLANT_DELAY(start)
#endif

static __device__ __forceinline__ uint32_t cycle_count()
{
    uint32_t cycles;

    asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles)::"memory");
    return cycles;
}

static __device__ __forceinline__ uint32_t sm_number()
{
    uint32_t sm;

    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

// The grid moves through the memory as one front, `depth` vectors to a thread at each step. Other
// work fits between the loads of a step and their use.
template <int depth> struct Sweeper {
    gp_health_result *result;
    uint4 *memory;
    gp_sweep sweep;
    uint32_t next = blockIdx.x * (GP_HEALTH_THREADS * depth) + threadIdx.x;
    uint32_t swept = 0;
    gp_vector found[depth] = {};

    __device__ __forceinline__ uint4 *address(uint64_t vector) const
    {
        return GP_PLANT_IN_ADDRESS(memory + sweep.first + vector, sweep.place + vector);
    }

    // Most steps are whole, and turn one random pattern into the next. With no branch between
    // their vectors the hashes overlap, and so keep up with the tensor cores.
    __device__ __forceinline__ bool is_routine() const
    {
        return depth > 1 && sweep.pass > GP_HEALTH_PLACE_PASSES && sweep.writes &&
               next + (depth - 1) * GP_HEALTH_THREADS < sweep.count;
    }

    __device__ __forceinline__ void begin_step()
    {
        if (is_routine()) {
#pragma unroll
            for (int i = 0; i < depth; i++)
                found[i] = load_past_l1(address(uint64_t{next} + i * GP_HEALTH_THREADS));
            return;
        }
#pragma unroll
        for (int i = 0; i < depth; i++)
            if (sweep.pass > 0 && next + i * GP_HEALTH_THREADS < sweep.count)
                found[i] = load_past_l1(address(next + i * GP_HEALTH_THREADS));
    }

    // False, with nothing written, if a word is wrong.
    __device__ __forceinline__ bool end_routine_step()
    {
        uint32_t differences = 0;

#pragma unroll
        for (int i = 0; i < depth; i++) {
            const gp_vector expected = gp_health_random_pattern(
                sweep.seed, sweep.pass - 1, sweep.place + next + i * GP_HEALTH_THREADS);

#pragma unroll
            for (int word = 0; word < 4; word++)
                differences |= found[i].words[word] ^ expected.words[word];
        }
        if (differences != 0)
            return false;
#pragma unroll
        for (int i = 0; i < depth; i++) {
            const uint64_t vector = uint64_t{next} + i * GP_HEALTH_THREADS;
            const uint64_t place = sweep.place + vector;

            store(address(vector),
                  GP_PLANT_IN_CELL(gp_health_random_pattern(sweep.seed, sweep.pass, place), place));
        }
        swept += depth;
        return true;
    }

    __device__ __forceinline__ void check(uint32_t vector, gp_vector value)
    {
        const uint32_t wrong = gp_wrong_words(
            value, gp_health_pattern(sweep.seed, sweep.pass - 1, sweep.place + vector));

        if (wrong == 0)
            return;
        atomicAdd(&result->wrong_words, wrong);
        if (atomicAdd(&result->wrong_vectors, 1) == 0) {
            result->first_wrong = vector;
            result->found = value;
        }
    }

    __device__ __forceinline__ void end_step()
    {
        if (is_routine() && end_routine_step())
            return;
#pragma unroll
        for (int i = 0; i < depth; i++) {
            const uint32_t vector = next + i * GP_HEALTH_THREADS;
            const uint64_t place = sweep.place + vector;

            if (vector >= sweep.count)
                return;
            if (sweep.pass > 0)
                check(vector, found[i]);
            if (sweep.writes)
                store(address(vector),
                      GP_PLANT_IN_CELL(gp_health_pattern(sweep.seed, sweep.pass, place), place));
            swept++;
        }
    }

    __device__ __forceinline__ void advance()
    {
        if (next < sweep.count)
            next += gridDim.x * (GP_HEALTH_THREADS * depth);
    }

    __device__ __forceinline__ void finish()
    {
        atomicAdd(&result->swept, swept);
    }
};

struct NoSweeper {
    __device__ __forceinline__ void begin_step()
    {
    }
    __device__ __forceinline__ void end_step()
    {
    }
    __device__ __forceinline__ void advance()
    {
    }
    __device__ __forceinline__ void finish()
    {
    }
};

template <typename Unit, typename Beside>
static __device__ __forceinline__ void run_rounds(gp_health_result *result, uint32_t seed,
                                                  uint32_t rounds, Unit unit, Beside beside)
{
    gp_health_block *const block = &result->blocks[blockIdx.x];
    const uint32_t start = cycle_count();
    uint32_t digest = 0;

#pragma unroll 1
    for (uint32_t round = 0; round < rounds; round++) {
        beside.begin_step();
        digest = gp_health_fold(digest, unit.round(gp_health_key(seed, round, threadIdx.x), round));
        beside.end_step();
        beside.advance();
    }
    GP_PLANT_DELAY(start);
    __syncthreads();
    if (threadIdx.x == 0) {
        block->cycles = cycle_count() - start;
        block->sm = sm_number();
    }
    atomicAdd(&block->digest, digest);
    atomicAdd(&block->threads, 1);
    beside.finish();
}

// A unit is made from the seed and the words of dynamic shared memory.
#define UNIT_KERNEL(name, ...) \
    GP_KERNEL void __launch_bounds__(GP_HEALTH_THREADS, 1) \
        health_##name(gp_health_result *result, uint32_t seed, uint32_t rounds, uint32_t words) \
    { \
        run_rounds(result, seed, rounds, __VA_ARGS__(seed, words), NoSweeper()); \
    }

#define BURN_KERNEL(name, depth, ...) \
    GP_KERNEL void __launch_bounds__(GP_HEALTH_THREADS, 1) health_burn_##name( \
        gp_health_result *result, uint32_t seed, uint32_t rounds, uint4 *memory, gp_sweep sweep) \
    { \
        run_rounds(result, seed, rounds, __VA_ARGS__(seed, 0), \
                   Sweeper<depth>{result, memory, sweep}); \
    }

// For a unit that needs neither.
struct Stateless {
    __device__ __forceinline__ Stateless(uint32_t, uint32_t)
    {
    }
};
