#include "doctor/environment/loader.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/words.h"
#include "doctor/environment/system.h"

struct request {
    struct gp_loader *loader;
    const struct gp_object *requester;
    const char *name;
    struct gp_object *found;
};

static bool take(void *data, const char *path)
{
    struct request *request = data;
    struct gp_object *object = gp_object_open(path, request->loader->out_of_memory);

    if (object && object->machine == request->requester->machine)
        request->found = object;
    else
        gp_object_free(object);
    return request->found != NULL;
}

/* `owner` is the object whose folder $ORIGIN stands for. */
static bool search_list(struct request *request, const char *list, const struct gp_object *owner)
{
    const char *slash = strrchr(owner->path, '/');
    const int length = slash ? (int)(slash - owner->path) : 1;
    char folder[GP_PATH_SIZE], path[GP_PATH_SIZE];

    while (!request->found && gp_next_folder(&list, folder)) {
        const size_t origin = strncmp(folder, "$ORIGIN", 7) == 0     ? 7
                              : strncmp(folder, "${ORIGIN}", 9) == 0 ? 9
                                                                     : 0;

        gp_format(path, sizeof path, "%.*s%s/%s", origin ? length : 0, slash ? owner->path : ".",
                  folder + origin, request->name);
        if (!take(request, path) && *folder == '/' && *request->loader->root) {
            gp_format(path, sizeof path, "%s%s/%s", request->loader->root, folder, request->name);
            take(request, path);
        }
    }
    return request->found != NULL;
}

/* RPATH is inherited from whatever led here, and last from the program. RUNPATH turns it off. */
static bool search_rpaths(struct request *request)
{
    const struct gp_object *program = request->loader->program;

    if (request->requester->runpath)
        return false;
    for (const struct gp_object *at = request->requester; at; at = at->parent) {
        if (!at->runpath && search_list(request, at->rpath, at))
            return true;
    }
    return program && !program->runpath && search_list(request, program->rpath, program);
}

static bool search_environment(struct request *request)
{
    const struct gp_loader *loader = request->loader;
    char path[GP_PATH_SIZE];

    return gp_inventory_find(loader->inventory, request->name, loader->unit, path) &&
           take(request, path);
}

static bool is_vendors(const struct gp_loader *loader, const char *path)
{
    return gp_is_vendors_library(loader->is_for_rocm, gp_base_name(path));
}

/* In the order of ld.so(8). Of the machine's own libraries, only the vendor's are of interest, and
 * any that stands in for one that a package has lost. */
static void search(struct request *request, struct gp_load_result *result)
{
    const struct gp_loader *loader = request->loader;
    const bool is_judged = is_vendors(loader, request->name);

    if (strchr(request->name, '/')) {
        take(request, request->name);
        return;
    }
    if ((is_judged && loader->preloading == GP_PRELOADS_FIRST && search_environment(request)) ||
        search_rpaths(request))
        return;
    if (search_list(request, gp_os_variable("LD_LIBRARY_PATH"), request->requester)) {
        request->found->is_from_variable = true;
        return;
    }
    if (search_list(request, request->requester->runpath, request->requester))
        return;
    if ((!is_judged || loader->preloading != GP_PRELOADS_NOTHING) && search_environment(request))
        result->was_preloaded |= is_judged;
    else if (is_judged || gp_inventory_lost(loader->inventory, request->name))
        gp_offer_system_libraries(loader->root, request->name, take, request,
                                  loader->out_of_memory);
}

static struct gp_object *find_loaded(const struct gp_loader *loader, const char *name)
{
    for (size_t i = 0; i < loader->count; i++) {
        struct gp_object *object = loader->objects[i];

        if (strcmp(object->name, name) == 0 ||
            (object->soname && strcmp(object->soname, name) == 0))
            return object;
    }
    return NULL;
}

/* Takes the object over. Returns it, or the same file if that is already loaded, or NULL. */
static struct gp_object *add(struct gp_loader *loader, struct gp_object *object)
{
    struct gp_object *same = NULL;

    for (size_t i = 0; object && i < loader->count && !same; i++) {
        if (memcmp(loader->objects[i]->identity, object->identity, sizeof object->identity) == 0)
            same = loader->objects[i];
    }
    if (!object || same || loader->count == GP_MOST_OBJECTS) {
        gp_object_free(object);
        return same;
    }
    object->name = gp_base_name(object->path);
    object->scanned = gp_inventory_identify(loader->inventory, object);
    loader->objects[loader->count++] = object;
    return object;
}

static void note_missing(struct gp_load_result *result, const char *name)
{
    size_t at = 0;

    while (at < result->missing_count && strcmp(result->missing[at], name) < 0)
        at++;
    if (at == GP_MOST_MISSING ||
        (at < result->missing_count && strcmp(result->missing[at], name) == 0))
        return;
    result->missing_count += result->missing_count < GP_MOST_MISSING;
    memmove(result->missing[at + 1 < GP_MOST_MISSING ? at + 1 : at], result->missing[at],
            (result->missing_count - 1 - at) * sizeof *result->missing);
    gp_format(result->missing[at], sizeof *result->missing, "%s", name);
}

static void need(struct gp_loader *loader, const struct gp_object *requester, const char *name,
                 struct gp_load_result *result)
{
    struct request request = {loader, requester, name, NULL};

    if (find_loaded(loader, name))
        return;
    search(&request, result);
    if (request.found)
        request.found->parent = requester;
    else if (is_vendors(loader, name))
        note_missing(result, gp_base_name(name));
    else if (!result->lost)
        result->lost = gp_inventory_lost(loader->inventory, name);
    add(loader, request.found);
}

static bool is_defined(const struct gp_loader *loader, const char *symbol)
{
    for (size_t i = 0; i < loader->count; i++) {
        if (gp_object_defines(loader->objects[i], symbol))
            return true;
    }
    return false;
}

/* The environment's own copy of a library, where the loader took another. */
static struct gp_object *open_shadowed(const struct gp_loader *loader,
                                       const struct gp_object *provider, const char *name)
{
    char path[GP_PATH_SIZE];

    return !provider->scanned && gp_inventory_find(loader->inventory, name, loader->unit, path)
               ? gp_object_open(path, loader->out_of_memory)
               : NULL;
}

/*
 * A symbol does not say which library should have it, and Python's and the C library's are not at
 * hand. So one counts if it has the provider's prefix, or if the copy that was passed over has it.
 */
static void check_provider(const struct gp_loader *loader, struct gp_object *user, const char *name,
                           struct gp_load_result *result)
{
    const struct gp_cuda_library *library = gp_cuda_library_of_file(name);
    struct gp_object *provider = find_loaded(loader, name), *shadowed;

    if (!provider || (!library && (provider->scanned || !gp_framework_of_interface(name))) ||
        !gp_object_read_symbols(user) || !gp_object_read_symbols(provider))
        return;
    shadowed = open_shadowed(loader, provider, name);
    for (size_t i = 0; i < user->undefined.count && !result->symbol; i++) {
        const char *symbol = user->undefined.names[i];
        const struct gp_cuda_library *closer = gp_cuda_library_named(symbol + strspn(symbol, "_"));
        const bool has_prefix = library && library->symbols && (!closer || closer == library) &&
                                gp_starts_with_word(symbol + strspn(symbol, "_"), library->symbols);

        if ((has_prefix || (shadowed && gp_object_defines(shadowed, symbol))) &&
            !gp_object_defines(provider, symbol) && !is_defined(loader, symbol)) {
            result->symbol = symbol;
            result->user = user;
            result->provider = provider;
        }
    }
    gp_object_free(shadowed);
}

static void check_symbols(const struct gp_loader *loader, struct gp_object *user,
                          struct gp_load_result *result)
{
    for (size_t i = 0; i < user->needed_count && !result->symbol; i++)
        check_provider(loader, user, user->needed[i], result);
    if (!loader->host || !user->scanned || !gp_object_read_symbols(user))
        return;
    for (size_t i = 0; i < user->undefined.count && !result->symbol; i++) {
        const char *symbol = user->undefined.names[i];

        if (gp_list_matches(loader->host->symbols, symbol) && !is_defined(loader, symbol)) {
            result->symbol = symbol;
            result->user = user;
        }
    }
}

/* Breadth first, as the loader goes: the first copy of a name serves every later request. */
static void complete(struct gp_loader *loader, size_t first, struct gp_load_result *result)
{
    for (size_t i = first; i < loader->count; i++) {
        for (size_t n = 0; n < loader->objects[i]->needed_count; n++)
            need(loader, loader->objects[i], loader->objects[i]->needed[n], result);
    }
    for (size_t i = first; i < loader->count && !gp_load_has_failed(result); i++)
        check_symbols(loader, loader->objects[i], result);
}

const struct gp_object *gp_loader_load(struct gp_loader *loader, const char *path,
                                       struct gp_load_result *result)
{
    const size_t first = loader->count;
    const struct gp_object *object = add(loader, gp_object_open(path, loader->out_of_memory));

    complete(loader, first, result);
    return object;
}

void gp_loader_open(struct gp_loader *loader, const struct gp_object *opener, const char *name,
                    struct gp_load_result *result)
{
    const size_t first = loader->count;

    need(loader, opener, name, result);
    /* RPATH is not inherited through dlopen. */
    if (loader->count > first)
        loader->objects[first]->parent = NULL;
    complete(loader, first, result);
}

bool gp_loader_can_open(struct gp_loader *loader, const struct gp_object *opener, const char *name)
{
    struct request request = {loader, opener, name, NULL};
    bool is_found;

    search(&request, &(struct gp_load_result){0});
    is_found = request.found != NULL;
    gp_object_free(request.found);
    return is_found;
}

const struct gp_object *gp_loader_find(const struct gp_loader *loader,
                                       const struct gp_scanned *file)
{
    for (size_t i = 0; i < loader->count; i++) {
        if (memcmp(loader->objects[i]->identity, file->identity, sizeof file->identity) == 0)
            return loader->objects[i];
    }
    return NULL;
}

void gp_loader_start(struct gp_loader *loader)
{
    const char *list = gp_os_variable("LD_PRELOAD");
    char path[GP_PATH_SIZE], resolved[GP_PATH_SIZE];

    gp_format(path, sizeof path, "%s/bin/python", loader->inventory->prefix);
    if (*loader->inventory->prefix && gp_os_resolve(path, resolved) == 0)
        loader->program = gp_object_open(resolved, loader->out_of_memory);
    for (; list && *(list += strspn(list, " :")); list += strcspn(list, " :")) {
        gp_format(path, sizeof path, "%.*s", (int)strcspn(list, " :"), list);
        add(loader, gp_object_open(path, loader->out_of_memory));
    }
}

void gp_loader_unload(struct gp_loader *loader, size_t count)
{
    while (loader->count > count)
        gp_object_free(loader->objects[--loader->count]);
}

void gp_loader_end(struct gp_loader *loader)
{
    gp_loader_unload(loader, 0);
    gp_object_free(loader->program);
}
