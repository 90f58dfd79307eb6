/* Which capabilities have which feature.* key. */
#ifndef GP_FACTS_FEATURES_H
#define GP_FACTS_FEATURES_H

#include "model/keys.h"

enum gp_feature_rule {
    GP_RULE_ALWAYS,
    GP_RULE_SINCE,
    GP_RULE_ONLY,
};

struct gp_feature {
    enum gp_key key;
    bool needs_tensor_cores;
    enum gp_feature_rule rule;
    uint8_t capabilities[24];
};

/* Ends with GP_KEY_COUNT. */
extern const struct gp_feature gp_features[];

/* By capability alone: the caller allows for cards without tensor cores. */
enum gpuprobe_verdict gp_has_feature(const struct gp_feature *feature, unsigned cc);

#endif
