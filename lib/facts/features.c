#include "facts/features.h"

#include "facts/architectures.h"

const struct gp_feature gp_features[] = {
#define ON_CORE false
#define ON_TENSOR true
#define FEATURE(id, name, unit, meaning, rule, ...) \
    {GP_KEY_FEATURE_##id, ON_##unit, GP_RULE_##rule, {__VA_ARGS__}},
#include "model/keys_feature.def"
    {.key = GP_KEY_COUNT},
};

enum gpuprobe_verdict gp_has_feature(const struct gp_feature *feature, unsigned cc)
{
    bool has = cc >= feature->capabilities[0];

    if (!gp_architecture(cc))
        return has && feature->rule == GP_RULE_ALWAYS ? GPUPROBE_YES : GPUPROBE_CANNOT_TELL;
    if (feature->rule == GP_RULE_ONLY) {
        has = false;
        for (const uint8_t *listed = feature->capabilities; *listed; listed++)
            has |= *listed == cc;
    }
    return has ? GPUPROBE_YES : GPUPROBE_NO;
}
