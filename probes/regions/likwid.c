/* Forwards regions to likwid's markers. Its library may fork and exit, so it is loaded only where the user
 * has asked for it, by running under `likwid-perfctr -m`. */
#include "regions/tag.h"
#include "regions/tally.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    void (*Init)(void), (*ThreadInit)(void), (*Close)(void);
    int (*StartRegion)(const char *tag), (*StopRegion)(const char *tag);
} marker;

bool hk_likwid_open(void)
{
    if (!getenv("LIKWID_FILEPATH") || !getenv("LIKWID_EVENTS"))
        return false;
    void *library = dlopen("liblikwid.so.5", RTLD_NOW);
    library = library ? library : dlopen("liblikwid.so", RTLD_NOW);
#define BIND(name) HK_BIND(library, marker.name, "likwid_marker" #name)
    if (!(library && BIND(Init) && BIND(ThreadInit) && BIND(Close) && BIND(StartRegion) &&
          BIND(StopRegion))) {
        (void)fputs("libhabakkuk: warning: liblikwid was not found; add its folder to LD_LIBRARY_PATH\n",
                    stderr);
        return false;
    }
    marker.Init();
    return true;
}

void hk_likwid_start_thread(void)
{
    marker.ThreadInit();
}

void hk_likwid_mark(const char *name, bool begins)
{
    char tag[HK_TAG_BYTES];
    hk_likwid_tag(name, tag);
    (begins ? marker.StartRegion : marker.StopRegion)(tag);
}

void hk_likwid_close(void)
{
    marker.Close();
}
