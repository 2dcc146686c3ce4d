/* What `bench` and the measured layer of `check` share. */
#pragma once

#include "bench/driver/harness.h"
#include "cli/cli.h"

/* A source file, read and ready to be built. */
typedef struct {
    HkFortranLibrary *library;
    HkUnit *unit;
    HkCompilerSetup setup;
    char **others;
    HkHarness *harnesses[2]; /* without OpenMP and with it, each made when it is first needed */
} HkSubject;

/* subject.c. `others` are further files in reach; the list ends in nullptr, and may be nullptr. Clear the
 * subject whether or not it opens. */
bool hk_subject_open(HkSubject *subject, const HkArguments *arguments, GHashTable *database,
                     const HkHeaders *headers, const char *path, char **others, GError **error);
void hk_subject_clear(HkSubject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HkSubject, hk_subject_clear)
/* The functions that the request names, or else those with a kernel that computes; as HkFunction. */
HkList hk_subject_pick(const HkSubject *subject, const HkRequest *request, GError **error);
/* The inputs of a call at the options' sizes. */
HkInputs *hk_subject_inputs(const HkSubject *subject, const HkFunction *function, const HkOptions *options,
                            const HkWishes *wishes, GError **error);
/* What builds a call, with the files that it needs. It belongs to the subject. OpenMP is on for threads, and
 * for directives unless the user gave the flags. */
HkHarness *hk_subject_harness(HkSubject *subject, const HkInputs *inputs, int threads, GError **error);
/* nullptr for the usual one. */
void hk_subject_use_compiler(HkSubject *subject, const char *command);

/* timing.c */
typedef struct {
    const HkRequest *request;
    const HkSubject *subject;
    HkHarness *harness;
    double seconds, timeout_seconds;
} HkTiming;
/* Times a function, and adds it and its kernels to the result. */
bool hk_timing_add(const HkTiming *timing, HkInputs *inputs, json_t *result, GError **error);

/* wishes.c: adds the HkWish that a --fill stands for. */
bool hk_wish_read(HkArena *arena, const char *text, HkList *wishes, GError **error);
