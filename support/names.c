#include "support/names.h"

#include <glib.h>
#include <string.h>

bool hk_name_means(const char *given, const char *name, bool is_fortran)
{
    if (is_fortran)
        return g_ascii_strcasecmp(name, given) == 0;
    size_t length = strlen(given);
    for (const char *start = name; start; start = strstr(start, "::") ? strstr(start, "::") + 2 : nullptr)
        if (strncmp(start, given, length) == 0 && strchr("<(", start[length]))
            return true;
    return false;
}
