/* Checks JSON against the part of JSON Schema that this project's own schemas use. */
#pragma once

#include <jansson.h>

/* nullptr if the value is valid; otherwise the first fault and where it is, to be freed with g_free. */
char *hk_schema_check(const char *schema_text, const json_t *value);
