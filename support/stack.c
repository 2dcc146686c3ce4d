#include "support/stack.h"

#include "support/error.h"

#include <pthread.h>

/* Address space only: a page costs memory once it is touched. */
enum { STACK_BYTES = 512 << 20 };

bool hk_run_on_large_stack(void *(*work)(void *), void *data, GError **error)
{
    g_setenv("LIBCLANG_NOTHREADS", "1", TRUE);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int code = pthread_setattr_default_np(&attributes); /* so that OpenMP's threads get one too */
    code = code ? code : pthread_create(&thread, nullptr, work, data);
    pthread_attr_destroy(&attributes);
    if (code != 0)
        return hk_fail(error, "habakkuk", "cannot reserve a %d MiB stack (%s); raise `ulimit -v`",
                       STACK_BYTES >> 20, g_strerror(code));
    pthread_join(thread, nullptr);
    return true;
}
