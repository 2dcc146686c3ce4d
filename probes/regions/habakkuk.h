/* Marks regions of a program for `habakkuk run`:
 *
 *     HK_REGION_BEGIN("smooth");
 *     for (long i = 0; i < n; i++) ...
 *     HK_REGION_END("smooth", n);
 *
 * `iterations` is how often the innermost loop ran in this call, or 0 if that is not known. Regions may nest,
 * and any thread may enter them; a region ends on the thread that began it. Names are copied.
 * With -DHABAKKUK_DISABLE the macros evaluate nothing, and no library is needed. */
#ifndef HABAKKUK_H
#define HABAKKUK_H

#ifdef __cplusplus
extern "C" {
#endif

void hk_region_begin(const char *name, const char *file, int line);
void hk_region_end(const char *name, long long iterations);

#ifdef __cplusplus
}
#endif

#ifdef HABAKKUK_DISABLE
#define HK_REGION_BEGIN(name) ((void)(0 && (name)[0]))
#define HK_REGION_END(name, iterations) ((void)(0 && (name)[0] && (iterations) > 0))
#else
#define HK_REGION_BEGIN(name) hk_region_begin(name, __FILE__, __LINE__)
#define HK_REGION_END(name, iterations) hk_region_end(name, (long long)(iterations))
#endif

#endif
