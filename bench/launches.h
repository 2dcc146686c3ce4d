/* From the raw records of libhabakkuk-gpu to the "launches", "copies" and "notes" of a result. */
#pragma once

#include "result/result.h"

/* Merges what the processes did alike, and puts the launches that took longest first. Records of other kinds
 * are passed over. */
void hk_launches_add(json_t *result, const json_t *records);
