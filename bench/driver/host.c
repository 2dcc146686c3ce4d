/* Puts the glue where it can name all that a Fortran procedure can. Nothing outside a main program can call
 * what it contains, so it becomes a module without its statements. The procedures keep their lines. */
#include "bench/driver/glue.h"

static bool starts_with(const char *line, size_t length, const char *pattern)
{
    g_autofree char *own = g_strndup(line, length);
    return g_regex_match_simple(pattern, own, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

static int contains_line(const HkFunction *procedure)
{
    const HkHost *host = procedure->host;
    for (int number = MAX(host->statements_line, host->line); number < host->last_line; number++) {
        size_t length;
        const char *line = hk_file_line(procedure->arena, host->file, number, &length);
        if (starts_with(line, length, "\\s*contains\\s*(!|$)"))
            return number;
    }
    return 0;
}

const char *hk_glue_into_host(HkArena *arena, const HkFunction *procedure, const char *text)
{
    const HkHost *host = procedure->host;
    int contains = host->program && host->statements_line ? contains_line(procedure) : 0;
    g_autoptr(GString) all = g_string_new(nullptr);
    size_t length;
    hk_file_line(procedure->arena, host->file, 1, &length);
    for (int number = 1; number <= host->file->line_starts.count; number++) {
        const char *line = hk_file_line(procedure->arena, host->file, number, &length);
        bool is_first = host->program && number == host->line, is_last = number == host->last_line,
             is_statement = number >= host->statements_line && number < contains && *line != '#';
        if (is_first)
            g_string_append(all, starts_with(line, length, "\\s*program") ? "      module hk_program"
                                                                          : "      module hk_program\n");
        if (is_last)
            g_string_append_printf(all, "%s%s", text, host->program ? "      end module" : "");
        if (!is_statement && !(host->program && is_last) &&
            !(is_first && starts_with(line, length, "\\s*program")))
            g_string_append_len(all, line, (gssize)length);
        g_string_append_c(all, '\n');
    }
    return hk_arena_printf(arena, "%s", all->str);
}
