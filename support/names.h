/* Functions as users name them. */
#pragma once

/* A Fortran name may be given in any case, and a C++ name without its scopes and its template arguments. */
bool hk_name_means(const char *given, const char *name, bool is_fortran);
