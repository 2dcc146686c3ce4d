#include "support/error.h"

GQuark hk_error_domain()
{
    return g_quark_from_static_string("habakkuk");
}

bool hk_fail(GError **error, const char *where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, hk_error_domain(), 0, "%s: error: %s", where, what);
    return false;
}
