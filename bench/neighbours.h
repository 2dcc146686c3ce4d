/* How much of this process's cores others take. */
#pragma once

/* Seconds that other processes, and the host of a virtual machine, have held each of them on average, from
 * some fixed start. Children count as this process once they have been waited for. NAN without /proc/stat. */
double hk_neighbours_seconds();
