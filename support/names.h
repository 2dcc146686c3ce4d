/* Functions as users name them. */
#pragma once

/* A Fortran name may be given in any case, and a C++ name without its scopes and its template arguments. */
bool hk_name_means(const char *given, const char *name, bool is_fortran);
/* The first place where a name stands whole in a text, or nullptr. */
const char *hk_find_name(const char *text, const char *name);
/* Whether a threadprivate directive in the text lists the name. */
bool hk_is_threadprivate(const char *text, const char *name);
