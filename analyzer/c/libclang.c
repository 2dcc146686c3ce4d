#include "analyzer/c/libclang.h"

#include "support/error.h"

#include <dlfcn.h>
#include <string.h>

HkLibclang libclang;

static const struct {
    const char *name;
    void *slot;
} symbols[] = {
#define HK_ROW(name) {"clang_" #name, (void *)&libclang.name},
    HK_LIBCLANG_FUNCTIONS(HK_ROW)
#undef HK_ROW
};

/* Returns nullptr, or what went wrong. */
static void *load(void *unused)
{
    (void)unused;
    void *library = dlopen(HK_LIBCLANG_PATH, RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; library && i < G_N_ELEMENTS(symbols); i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return g_strdup(dlerror());
        memcpy(symbols[i].slot, (const void *)&address, sizeof address);
    }
    return library ? nullptr : g_strdup(dlerror());
}

bool hk_libclang_load(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *problem = g_once(&once, load, nullptr);
    return !problem ||
           hk_fail(error, "habakkuk", "cannot load libclang (%s); run scripts/setup to install it", problem);
}
