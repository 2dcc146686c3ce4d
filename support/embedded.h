/* Data files compiled into the program, so that it runs from anywhere: machine files and templates. */
#pragma once

typedef struct {
    const char *path; /* from the top of the source tree */
    const char *text;
} HkEmbedded;

/* Sorted by path; ends with a row of NULLs. */
extern const HkEmbedded hk_embedded[];

/* The text of an embedded file, or nullptr. */
const char *hk_embedded_text(const char *path);
