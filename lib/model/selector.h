/* Choosing one device: by ordinal, UUID or PCI address. */
#ifndef GP_MODEL_SELECTOR_H
#define GP_MODEL_SELECTOR_H

#include "model/snapshot.h"

#define GP_PCI_ADDRESS_SIZE 24

struct gp_selector {
    bool is_set;
    enum gp_key key; /* index, uuid or pci.address */
    int64_t index;
    char text[48];
};

int gp_selector_parse(const char *text, struct gp_selector *selector);

/* Drops the other devices. Fails if none matches, or if the start of a UUID fits several. */
int gp_selector_apply(const struct gp_selector *selector, gpuprobe_snapshot *snapshot);

/* Fails as gp_selector_apply does. */
int gp_snapshot_find_ordinal(const gpuprobe_snapshot *snapshot, int ordinal,
                             const gpuprobe_record **device);

/* Rewrites an address as sysfs has it, "0000:3b:00.0". Domain and function may be left out. */
bool gp_pci_address_normalize(const char *text, char address[GP_PCI_ADDRESS_SIZE]);

#endif
