/* Which machine file stands for this host, or for some other CPU. */
#pragma once

#include <glib.h>

/* Where this host's measured file is kept, to be freed. Hosts with the same CPU and core count share one. */
char *hk_host_machine_path();
/* The shipped machine nearest to a CPU, named as "VENDOR FAMILY MODEL" in decimal, or by its Arm part number.
 * *is_same says whether it has the same core. */
const char *hk_shipped_nearest(const char *cpu, bool *is_same);
const char *hk_shipped_nearest_to_host(bool *is_same);
