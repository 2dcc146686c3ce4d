/* The name that a region has in likwid, whose files cannot hold blanks or commas. */
#pragma once

#include <string.h>

enum { HK_TAG_BYTES = 80 };

static inline void hk_likwid_tag(const char *name, char tag[HK_TAG_BYTES])
{
    size_t length = 0;
    for (; name[length] && length + 1 < HK_TAG_BYTES; length++) {
        char c = name[length];
        tag[length] = (char)(c <= ' ' || c > '~' || strchr(",:\"", c) ? '_' : c);
    }
    tag[length] = '\0';
}
