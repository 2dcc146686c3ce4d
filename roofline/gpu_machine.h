/* Machine files for GPUs: from the raw record of habakkuk-gpu-probe, and by the driver's name for the device.
 */
#pragma once

#include "roofline/machine.h"

/* `raw` may be nullptr; `where` is for messages. */
bool hk_gpu_raw_check(const json_t *raw, const char *where, GError **error);
/* Fails if the GPU was busy. */
HkMachine *hk_gpu_calibrate(const json_t *raw, const char *where, GError **error);
/* Where its measured file is kept; to be freed. */
char *hk_gpu_machine_path(const char *device);
/* The measured file, else a shipped one for exactly this device; else nullptr, with no error. */
HkMachine *hk_gpu_machine_find(const char *device, GError **error);
