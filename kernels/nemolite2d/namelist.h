/* The set-up of a run. */
#pragma once

#include "../app/app.h"

/* Named as in the group &namctl. The counts of points take in the ring around the sea. */
typedef struct {
    double jpiglo, jpjglo, jphgr_msh, nit000, nitend, irecord;
    double dx, dy, dep_const, rdt, cbfr, visc;
} Namelist;

/* The defaults, and over them the file that the app was given, if any. */
Namelist namelist_read(App *app);
