#include "cli/cli.h"
#include "support/folder.h"
#include "support/stack.h"

#include <stdio.h>

typedef struct {
    char **arguments;
    int status;
} Invocation;

static void *run(void *data)
{
    Invocation *invocation = data;
    char **words = invocation->arguments;
    const char *name = words[0] ? words[1] : nullptr;
    invocation->status = g_strcmp0(name, "machine") == 0  ? hk_command_machine(words)
                         : g_strcmp0(name, "bench") == 0  ? hk_command_bench(words)
                         : g_strcmp0(name, "check") == 0  ? hk_command_check(words)
                         : g_strcmp0(name, "report") == 0 ? hk_command_report(words)
                         : g_strcmp0(name, "run") == 0    ? hk_command_run(words)
                                                          : hk_command_analyse(words);
    return nullptr;
}

/* The locale is left as "C", so that no figure that is read or written depends on it. */
int main(int argc, char **argv)
{
    (void)argc;
    Invocation invocation = {argv, HK_EXIT_BAD_INPUT};
    g_autoptr(GError) error = nullptr;
    if (!hk_run_on_large_stack(run, &invocation, &error))
        (void)fprintf(stderr, "%s\n", error->message);
    hk_folder_obey_signal();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fputs("habakkuk: error: cannot write to standard output; check where it goes\n", stderr);
        return HK_EXIT_BAD_INPUT;
    }
    return invocation.status;
}
