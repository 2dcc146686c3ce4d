#include "namelist.h"

#include <ctype.h>
#include <errno.h>
#include <stddef.h>
#include <stdio.h>

enum { LARGEST_BYTES = 1 << 16 };

#define MEMBER(name, least, is_whole) {#name, offsetof(Namelist, name), least, is_whole}
static const struct {
    const char *name;
    size_t offset;
    double least;
    bool is_whole;
} members[] = {MEMBER(jpiglo, 3, true),  MEMBER(jpjglo, 3, true), MEMBER(jphgr_msh, 0, true),
               MEMBER(nit000, 0, true),  MEMBER(nitend, 0, true), MEMBER(irecord, 0, true),
               MEMBER(dx, 1e-9, false),  MEMBER(dy, 1e-9, false), MEMBER(dep_const, 1e-9, false),
               MEMBER(rdt, 1e-9, false), MEMBER(cbfr, 0, false),  MEMBER(visc, 0, false)};

static void assign(App *app, Namelist *namelist, const char *name, char *text)
{
    char *exponent = strchr(text, 'd'), *end;
    if (exponent)
        *exponent = 'e';
    double value = strtod(text, &end);
    for (size_t k = 0; k < sizeof members / sizeof *members; k++)
        if (strcmp(name, members[k].name) == 0) {
            if (*end || !(value >= members[k].least && value < 2e9) ||
                (members[k].is_whole && value != floor(value)))
                app_fail(app, "%s: %s must be a%s number from %g", app->input, name,
                         members[k].is_whole ? " whole" : "", members[k].least);
            memcpy((char *)namelist + members[k].offset, &value, sizeof value);
            return;
        }
    app_fail(app, "%s: &namctl has no %s", app->input, name);
}

/* In lower case, with its comments blanked. */
static void read_text(App *app, char *text)
{
    FILE *file = fopen(app->input, "r");
    size_t size = file ? fread(text, 1, LARGEST_BYTES, file) : 0;
    bool has_failed = !file || ferror(file);
    if ((file && fclose(file) != 0) || has_failed || size == LARGEST_BYTES)
        app_fail(app, "cannot read %s (%s)", app->input,
                 size == LARGEST_BYTES ? "it is over 64 KiB" : strerror(errno));
    for (size_t k = 0; k < size; k++)
        text[k] = (char)tolower((unsigned char)text[k]);
    for (char *comment = text; (comment = strchr(comment, '!'));)
        memset(comment, ' ', strcspn(comment, "\r\n"));
}

Namelist namelist_read(App *app)
{
    static const char gaps[] = " \t\r\n=,";
    static char text[LARGEST_BYTES + 1];
    Namelist namelist = {258, 258, 1, 1, 1000, 0, 1000, 1000, 100, 20, 0.00015, 0.1};
    if (!app->input)
        return namelist;
    read_text(app, text);
    char *group = strstr(text, "&namctl"), *end = group ? strpbrk(group + 1, "/&") : nullptr, *rest;
    if (!end)
        app_fail(app, "%s holds no group from &namctl to /", app->input);
    *end = '\0';
    (void)strtok_r(group, gaps, &rest);
    for (const char *name; (name = strtok_r(nullptr, gaps, &rest));) {
        char *value = strtok_r(nullptr, gaps, &rest);
        assign(app, &namelist, name, value ? value : (char[]){"none"});
    }
    if (namelist.jphgr_msh != 1 || namelist.nitend < namelist.nit000)
        app_fail(app, "%s: %s", app->input,
                 namelist.jphgr_msh != 1 ? "a grid cannot be read from a file; set jphgr_msh = 1"
                                         : "nitend is before nit000");
    return namelist;
}
