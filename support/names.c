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

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c & 0x80;
}

const char *hk_find_name(const char *text, const char *name)
{
    for (const char *found = text; *name && (found = strstr(found, name)); found++)
        if ((found == text || !is_in_name(found[-1])) && !is_in_name(found[strlen(name)]))
            return found;
    return nullptr;
}

bool hk_is_threadprivate(const char *text, const char *name)
{
    for (; (text = strstr(text, "threadprivate")); text++) {
        g_autofree char *list = g_strndup(text, strcspn(text, ")"));
        if (hk_find_name(list, name))
            return true;
    }
    return false;
}
