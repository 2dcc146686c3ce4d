/* The error domain of the whole tool. A message reads "file:line: error: what, and what to do". */
#pragma once

#include <glib.h>

GQuark hk_error_domain();
/* Sets *error to "where: error: ..." and returns false. */
bool hk_fail(GError **error, const char *where, const char *format, ...) G_GNUC_PRINTF(3, 4);
