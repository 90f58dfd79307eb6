# shellcheck shell=bash
# Gates, build targets and the choice of a device, across vendors.
# shellcheck source=tests/support/vendors.sh
. "$TEST_SOURCE/tests/support/vendors.sh"

radv='vendor=1002 product=744c type=2 driver=3,radv pci=0:3:0.0'

# chooses TEXT ARGUMENT...
chooses() {
    expect 0 gpuprobe-select --sysroot root "${@:2}"
    is out "$1"
}

test_only_a_requirement_that_names_a_vendor_looks_at_all() {
    put_amd 1 110000 03
    gate 1 'memory.total > 1GB'
    for term in 'vendor == amd' 'target == gfx1100' 'target ~ "gfx11*"' 'apis ~ hip' 'runs("gfx1100")' 'hip.index == 0'; do
        gate 0 "$term"
        gate 0 --device=03:00.0 "$term"
    done
    gate 1 --backend=cuda 'vendor == amd'
    gate 1 --device=0 'vendor == amd'
}

test_a_snapshot_of_cudas_list_cannot_rule_out_a_gpu_that_it_names() {
    put_amd 1 110000 03
    gpuprobe-info --sysroot root --json >radeon.json || true
    put_nvidia
    gpuprobe-info --sysroot root --json >both.json
    for file in radeon.json both.json; do
        for term in 'vendor == amd' 'cc >= 10.0 || target == gfx1100' 'apis ~ hip' 'runs("sm_75;gfx1100")'; do
            expect 3 gpuprobe-require --from $file "$term"
            has err 'take it with --backend=all'
        done
        for term in 'cc >= 10.0' 'target == sm_75' 'vendor == nvidia && cc >= 10.0'; do
            expect 1 gpuprobe-require --from $file "$term"
        done
    done
    expect 0 gpuprobe-require --from both.json 'cc >= 8.0 || target == gfx1100'
}

test_any_comparison_with_cc_is_a_no_on_another_vendors_gpu() {
    put_amd 1 100300 03
    put_intel
    for term in 'cc >= 8.0' 'cc < 8.0' 'cc != 8.0' 'cc_number > 10' 'runs("sm_80;compute_50")'; do
        gate 1 --backend=all "$term"
    done
    gate 0 --all --backend=all '!(cc >= 8.0)'
}

test_a_gpu_that_cuda_lacks_passes_no_gate_on_its_target() {
    put_gpu 2335 nouveau
    gives all target sm_90
    gate 1 'vendor == nvidia'
    vulkan_driver mesa 'vendor=10de product=2335 type=2 driver=24,NVK pci=0:0:6.0'
    gate 0 'vendor == nvidia'
    for term in 'cc >= 8.0 || target == gfx1100' 'vendor == nvidia && !(cc < 8.0)' 'apis ~ vulkan && runs("sm_90")'; do
        gate 1 "$term"
        has err 'CUDA cannot use this GPU'
    done
}

test_a_masked_gpu_passes_only_a_gate_that_names_another_api() {
    put_nvidia
    put_amd 1 110000 03
    vulkan_driver both "$radv" 'vendor=10de product=2335 type=2 driver=4,NVIDIA pci=0:0:6.0'
    export CUDA_VISIBLE_DEVICES=
    for term in 'target == gfx1100' 'target == sm_90' 'vendor == amd' 'vendor == nvidia' 'apis ~ hip' \
        'apis ~ cuda || vendor == amd'; do
        gate 1 "$term"
    done
    gate 0 --all 'apis ~ vulkan'
    gate 0 'vendor == amd && vulkan.type == discrete'
    expect 1 gpuprobe-select --sysroot root --backend=all
}

test_all_leaves_out_the_gpus_of_other_jobs() {
    put_amd 1 110000 03
    put_amd 2 100300 04
    gate 1 --all 'target == gfx1100'
    HIP_VISIBLE_DEVICES=0 gate 0 --all 'target == gfx1100'
    HIP_VISIBLE_DEVICES=0 gate 1 --all 'apis ~ hip'
    HIP_VISIBLE_DEVICES=-1 gate 1 --all 'vendor == amd'
    gate 0 'vendor == amd && device_count == 2'
    HIP_VISIBLE_DEVICES=0 gate 3 'vendor == amd && device_count == 2'
    HIP_VISIBLE_DEVICES=0 gate 1 'apis ~ hip && device_count == 2'
}

test_a_gate_on_cuda_and_hip_counts_only_their_gpus() {
    local either='(cc >= 8.0 || target == gfx1100)'
    put_intel
    put_nvidia
    gate 1 "$either && device_count >= 2"
    has err 'device_count is 1'
    gate 1 'vendor == nvidia && device_count >= 2'
    expect 1 gpuprobe-select --sysroot root "$either && device_count >= 2"
    chooses sm_90 --get=target "$either && device_count == 1"
    gate 0 --all 'runs("sm_90;gfx1100")'
    gate 0 --all 'apis ~ cuda || apis ~ hip'
    gate 1 --all 'vendor == nvidia'
    gate 0 'vendor == intel && device_count == 2'
    gate 1 --all --backend=all 'runs("sm_90;gfx1100")'
    gate 0 --backend=all "$either && device_count == 2"
    expect 0 gpuprobe-info --sysroot root --backend=all --json --output saved.json
    expect 1 gpuprobe-require --from saved.json "$either && device_count >= 2"
    put_amd 1 100300 03
    gate 0 "$either && device_count == 2"
    gate 1 --all 'runs("sm_90;gfx1100")'
    HIP_VISIBLE_DEVICES='' gate 0 --all "$either && device_count == 1"
    ROCR_VISIBLE_DEVICES=,0 gate 3 "$either && device_count == 1"
}

test_select_names_the_gpus_that_cuda_does_not_use() {
    put_amd 1 110000 03
    expect 1 gpuprobe-select --sysroot root
    has err '--backend=all also has AMD GPU gfx1100'
}

test_select_names_a_gpu_that_a_broken_driver_keeps_from_it() {
    local term
    put_nvidia
    put_amd 1 100306 03
    for term in --backend=all 'cc >= 8.0 || target == gfx1036' 'runs("sm_90;gfx1036")' 'apis ~ cuda || apis ~ hip'; do
        STANDIN_INIT=803 chooses gfx1036 --get=target "$term"
        has err 'passed over device'
        has err 'CUDA cannot use this GPU'
    done
    for term in 'vendor == amd' 'runs(gfx1036)' 'cc >= 10.0 || target == gfx1036'; do
        STANDIN_INIT=803 chooses gfx1036 --get=target "$term"
        is err ''
    done
    CUDA_VISIBLE_DEVICES='' HIP_VISIBLE_DEVICES=0 chooses gfx1036 --get=target --backend=all
    is err ''
    rm root/dev/kfd
    chooses sm_90 --get=target --backend=all
    is err ''
}

test_a_gpu_that_the_kernel_keeps_away_is_a_no() {
    put_pci 0000:03:00.0 8086 e20b vfio-pci
    gate 1 'vendor == intel'
    has err vfio-pci
    put_pci 0000:03:00.0 8086 e20b xe
    put /sys/bus/pci/devices/0000:03:00.0/drm/renderD128/dev
    gate 1 'vendor == intel'
    put /dev/dri/renderD128
    gate 0 'vendor == intel'
}

test_an_api_that_was_not_asked_is_neither_there_nor_missing() {
    put_nvidia
    gate 3 --backend=cuda 'apis ~ vulkan'
    gate 3 --backend=cuda 'apis !~ vulkan'
    gate 0 --backend=cuda 'apis ~ cuda && apis !~ hip'
    gate 0 'apis !~ vulkan'
}

test_under_wsl_there_may_be_more_gpus() {
    put_nvidia
    put /dev/dxg
    gate 0 'vendor == nvidia'
    gate 3 'vendor == amd'
    gate 3 --all 'vendor == nvidia'
    expect 3 gpuprobe-select --sysroot root 'vendor == amd'
}

test_a_misspelt_word_is_refused() {
    put_amd 1 110000 03
    for term in 'vendor != ati' 'apis !~ rocm' 'target != gfx110' 'target != 1100' 'target != sm89' \
        'target == sm_90a' 'target == gfx11-generic' 'family != RDNA3' 'runs("gfx110X-all")' \
        'runs("gfx1100:xnack+")' 'runs("gfx90a:xnack")'; do
        gate 2 "vendor == amd && $term"
    done
    gate 0 'target != gfx1310 && family == "RDNA 3" && chip == gfx1100'
}

test_code_loads_on_its_own_chip_its_family_or_through_spirv() {
    put_amd 1 110501 03
    gate 1 'runs("gfx1100;gfx1150;gfx12-generic;gfx10-3-generic")'
    for list in gfx1151 gfx11-generic amdgcnspirv '--offload-arch=gfx1030 --offload-arch=gfx1151' 'sm_80,GFX1151'; do
        gate 0 "runs('$list')"
    done
    put_amd 1 90010 03
    gate 1 'runs("gfx9-generic;gfx9-4-generic")'
    put_amd 1 110504 03
    gate 3 'runs("gfx11-generic")'
    gate 1 'runs("gfx12-generic")'
    put_nvidia
    gate 1 --backend=cuda 'runs("gfx1100")'
    gate 0 'runs("gfx1100;sm_90")'
}

test_a_stated_feature_must_be_the_devices() {
    put_amd 1 90010 03 "capability $((1 << 26))"
    gives amd hip.target_id gfx90a:sramecc+:xnack-
    gate 0 'runs("gfx90a:sramecc+:xnack-")'
    gate 1 'runs("gfx90a:xnack+;gfx90a:sramecc-")'
    HSA_XNACK=1 gate 3 'runs("gfx90a:xnack-")'
    HSA_XNACK=1 gate 3 'runs("gfx90a:xnack+")'
    HSA_XNACK=1 gate 0 'runs("gfx90a:xnack+;gfx90a:xnack-")'
    put /sys/module/amdgpu/parameters/noretry 0
    gate 3 'runs("gfx90a:xnack-")'
}

test_an_arch_list_serves_one_compiler() {
    put_amd 1 110000 03
    put_amd 2 90010 04
    put_amd 3 110000 05
    put_intel
    expect 0 gpuprobe-info --sysroot root --backend=all --arch-list cmake
    is out 'gfx1100;gfx90a'
    expect 1 gpuprobe-info --sysroot root --backend=amd --arch-list nvcc
    put_nvidia
    expect 0 gpuprobe-info --sysroot root --backend=all --arch-list torch
    is out 9.0
    has err 'AMD GPUs'
    expect 0 gpuprobe-info --sysroot root --backend=all --arch-list hipcc
    is out '--offload-arch=gfx1100 --offload-arch=gfx90a'
}

test_a_discrete_gpu_comes_first_and_a_small_one_of_nvidias_does_not() {
    put_intel
    put_amd 1 110501 01
    put_amd_memory 1 $((96 << 30))
    put_amd 2 110002 02 'simd_count 64'
    put_amd 3 110000 03 'simd_count 192'
    chooses amd,amd,amd,intel --backend=all --all --get=vendor
    chooses gfx1100,gfx1102,gfx1151 --backend=amd --all --get=target
    STANDIN_MACHINES=tesla-k20c chooses gfx1100 --backend=all --get=target
    STANDIN_MACHINES=h200 chooses sm_90 --backend=all --get=target
}

# best_of TARGET 'GFX-VERSION UNITS'...: the first has the most memory.
best_of() {
    local gpu node=0
    rm -rf root
    for gpu in "${@:2}"; do
        node=$((node + 1))
        put_amd $node "${gpu% *}" 0$node "simd_count $((${gpu#* } * 2))"
    done
    put_amd_memory 1 $((96 << 30))
    chooses "$1" --backend=all --get=target
}

# The orders are those of the products' published rates.
test_the_generation_counts_for_more_than_units_or_memory() {
    best_of gfx1201 '90000 64' '120001 56' # Vega 64, RX 9070
    best_of gfx1100 '100300 80' '110000 80' # RX 6900 XT, RX 7900 GRE
    best_of gfx942 '110000 96' '90402 304' # RX 7900 XTX, MI300X
    best_of gfx1310 '90000 64' '130100 96'
    STANDIN_MACHINES=h200 best_of gfx950 '90500 256' # MI355X
    STANDIN_MACHINES=tesla-k20c best_of sm_35 '80003 8' # RX 550
    expect 3 gpuprobe-info --sysroot root --backend=amd --get peak.fp32
}

test_only_a_far_stronger_apu_passes_a_discrete_gpu() {
    best_of gfx1151 '80003 8' '110501 40' # RX 550, Strix Halo
    best_of gfx1032 '110501 40' '100302 28' # Strix Halo, RX 6600
    best_of gfx1034 '110003 12' '100304 12' # 780M, RX 6400
    best_of gfx803 '100306 2' '80003 8'
}

test_the_release_of_rocm_must_be_able_to_build_the_target() {
    local term
    put_amd 1 110000 03
    for term in '"gfx11-generic", 6.1' 'amdgcnspirv, rocm6.2' '"sm_80;gfx11-generic", 2.7.0+rocm6.3' 'gfx1100, 4.5'; do
        gate 3 "runs($term)"
        has err 'is not known to build'
    done
    for term in '"gfx11-generic", 6.4' 'gfx1100, 2.7.0+rocm6.3' '"gfx11-generic;gfx1100", 6.1' \
        '"gfx11-generic", 2.9.0+rocm7.10.0a20251120' '"sm_80;gfx11-generic", 12.4'; do
        gate 0 "runs($term)"
    done
    gate 1 'runs("gfx12-generic", 6.1)'
    gate 2 'runs(gfx1100, rocm6)'
    gate 2 'runs(sm_80, rocm6.3)'
}

test_select_prints_what_the_vendors_variable_takes() {
    put_nvidia
    put_amd 1 100300 02 'unique_id 171'
    put_amd 2 110000 03
    chooses "$(gpuprobe-info --get uuid)" --backend=all
    chooses GPU-00000000000000ab 'target == gfx1030'
    # The value replaces the mask, so it counts in the whole list.
    ROCR_VISIBLE_DEVICES=1 chooses 1 'vendor == amd'
    HIP_VISIBLE_DEVICES=1 chooses 1 'vendor == amd'
    has err 'unset HIP_VISIBLE_DEVICES'
    expect 2 gpuprobe-select --sysroot root --backend=all --count=2
    is out ''
    put_intel
    expect 3 gpuprobe-select --sysroot root 'vendor == intel'
    is out ''
}

test_the_example_picks_a_cuda_a_rocm_or_a_cpu_build() {
    local pair
    put_intel
    for pair in h200:cuda tesla-k20c:cpu tesla-k20c:rocm; do
        [ "${pair#*:}" != rocm ] || put_amd 1 110501 03
        STANDIN_MACHINES=${pair%:*} expect 0 gpuprobe-info --sysroot root --backend=all --json --output saved.json
        GPUPROBE_SNAPSHOT=saved.json expect 0 "$TEST_BUILD/examples/builds"
        is out "${pair#*:}"
    done
}

run_tests
