/* What ROCm's libraries add to the check of whether a package loads. */
#ifndef GP_DOCTOR_ENVIRONMENT_ROCM_H
#define GP_DOCTOR_ENVIRONMENT_ROCM_H

#include "doctor/environment/environment.h"
#include "doctor/environment/loader.h"

void gp_add_missing_of_rocm(struct gp_environment *environment, const struct gp_loader *loader,
                            const struct gp_load_result *result);
/* Of the objects from `first` on. */
void gp_check_loaded_rocblas(struct gp_environment *environment, const struct gp_loader *loader,
                             size_t first);

#endif
