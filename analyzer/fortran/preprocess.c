/* Macros and conditionals. The system's cpp is no use here: it stops at a missing header, takes a slash and a
 * star in a Fortran comment for a comment of its own, and costs as much to start as the whole analysis. */
#include "analyzer/fortran/text.h"

#include <string.h>

enum { DEEPEST_EXPANSION = 64, LONGEST_LINE = 1 << 20, DEEPEST_CONDITION = 256 };

typedef struct {
    char *text;
    GStrv parameters; /* nullptr unless it takes arguments */
    bool is_expanding;
} Macro;

struct HkMacros {
    GHashTable *defined;
    bool has_own;  /* beside __FILE__ and __LINE__ */
    GString *open; /* for each open conditional: 'y' in the arm taken, 'n' before it, 'd' after it */
    int budget;    /* of expansions, for one line */
};

static void free_macro(void *data)
{
    Macro *macro = data;
    g_free(macro->text);
    g_strfreev(macro->parameters);
    g_free(macro);
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* The arguments in the brackets at *text, which moves past them. nullptr if they do not close. */
static GStrv split_arguments(const char **text)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    int depth = 0;
    char quote = 0;
    for (const char *c = *text, *start = c + 1; *c; c++) {
        if (quote || *c == '\'' || *c == '"') {
            quote = (char)(!quote ? *c : quote == *c ? 0 : quote);
            continue;
        }
        depth += (*c == '(') - (*c == ')');
        if (depth == 0 || (depth == 1 && *c == ',')) {
            g_autofree char *argument = g_strndup(start, (size_t)(c - start));
            g_strv_builder_add(arguments, g_strstrip(argument));
            start = c + 1;
        }
        if (depth == 0) {
            *text = c + 1;
            return g_strv_builder_end(arguments);
        }
    }
    return nullptr;
}

static void define(HkMacros *macros, const char *text)
{
    const char *end = hk_f_skip_name(text), *rest = end;
    Macro *macro = g_new0(Macro, 1);
    macros->has_own |= !hk_f_after(text, "__");
    macro->parameters = *end == '(' ? split_arguments(&rest) : nullptr;
    macro->text = g_strstrip(g_strdup(rest + (*rest == '=')));
    g_hash_table_replace(macros->defined, g_strndup(text, (size_t)(end - text)), macro);
}

HkMacros *hk_f_macros_new(const HkDialect *dialect, bool takes_flags)
{
    HkMacros *macros = g_new0(HkMacros, 1);
    macros->defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_macro);
    macros->open = g_string_new(nullptr);
    if (takes_flags)
        define(macros, "__FILE__=''"), define(macros, "__LINE__=0");
    for (guint i = 0; takes_flags && i < dialect->macros->len; i++)
        if (strchr(dialect->macros->pdata[i], '='))
            define(macros, dialect->macros->pdata[i]);
        else
            g_hash_table_remove(macros->defined, dialect->macros->pdata[i]);
    return macros;
}

void hk_f_macros_free(HkMacros *macros)
{
    g_hash_table_unref(macros->defined);
    g_string_free(macros->open, TRUE);
    g_free(macros);
}

static Macro *macro_named(const HkMacros *macros, const char *from, const char *to)
{
    char name[256];
    size_t length = MIN((size_t)(to - from), sizeof name - 1);
    memcpy(name, from, length);
    name[length] = '\0';
    return g_hash_table_lookup(macros->defined, name);
}

/* The macro's text with its arguments put in, and with what `##` joins joined. */
static char *instantiate(const Macro *macro, GStrv arguments)
{
    GString *text = g_string_new(nullptr);
    for (const char *c = macro->text, *end; *c; c = end) {
        end = hk_f_is_name_char(*c) ? hk_f_skip_name(c) : c + 1;
        const char *argument = nullptr;
        for (int i = 0; arguments && arguments[i] && macro->parameters[i]; i++)
            if (hk_f_after(c, macro->parameters[i]) == end)
                argument = arguments[i];
        if (hk_f_after(c, "##"))
            g_string_truncate(text, strlen(g_strchomp(text->str))), end = skip_blanks(c + 2);
        else if (*c == '#') /* what a string holds is never needed */
            g_string_append(text, "''"), end = hk_f_skip_name(skip_blanks(c + 1));
        else if (hk_f_after(c, "/**/"))
            end = c + 4;
        else
            g_string_append_len(text, argument ? argument : c, argument ? -1 : end - c);
    }
    return g_string_free(text, FALSE);
}

static void expand(HkMacros *macros, GString *out, const char *text, int depth);

static void expand_macro(HkMacros *macros, GString *out, Macro *macro, GStrv arguments, int depth)
{
    for (GStrv argument = arguments; argument && *argument; argument++) {
        GString *expanded = g_string_new(nullptr);
        expand(macros, expanded, *argument, depth + 1);
        g_free(*argument);
        *argument = g_string_free(expanded, FALSE);
    }
    g_autofree char *body = instantiate(macro, arguments);
    macro->is_expanding = true;
    expand(macros, out, body, depth + 1);
    macro->is_expanding = false;
}

static void expand(HkMacros *macros, GString *out, const char *text, int depth)
{
    for (const char *c = text, *end; *c && macros->budget > 0; c = end) {
        const char *closing = *c == '\'' || *c == '"' ? strchr(c + 1, *c) : nullptr;
        end = closing                                  ? closing + 1
              : *c == '!' && c[1] != '=' && depth == 0 ? c + strlen(c)
              : hk_f_is_name_char(*c)                  ? hk_f_skip_name(c)
                                                       : c + 1;
        Macro *macro =
            hk_f_is_name_char(*c) && depth < DEEPEST_EXPANSION ? macro_named(macros, c, end) : nullptr;
        const char *rest = skip_blanks(end);
        g_auto(GStrv) arguments =
            macro && macro->parameters && *rest == '(' ? split_arguments(&rest) : nullptr;
        macros->budget -= (int)MIN(end - c, LONGEST_LINE) * (depth > 0);
        if (macro && !macro->is_expanding && (arguments || !macro->parameters)) {
            expand_macro(macros, out, macro, arguments, depth);
            end = arguments ? rest : end;
        } else {
            g_string_append_len(out, c, end - c);
        }
    }
}

bool hk_f_macros_expand(HkMacros *macros, GString *line)
{
    if (!macros->has_own && !strstr(line->str, "__"))
        return true;
    g_autofree char *text = g_strdup(line->str);
    macros->budget = LONGEST_LINE;
    expand(macros, g_string_truncate(line, 0), text, 0);
    return macros->budget > 0;
}

static int64_t evaluate(HkMacros *macros, const char **text, int least_precedence, int depth);

static int64_t evaluate_name(HkMacros *macros, const char **text, int depth)
{
    const char *name = *text;
    *text = hk_f_skip_name(name);
    if (hk_f_after(name, "defined") == *text) {
        name = skip_blanks(*text);
        bool is_bracketed = *name == '(';
        name = skip_blanks(name + is_bracketed);
        *text = skip_blanks(hk_f_skip_name(name));
        *text += is_bracketed && **text == ')';
        return macro_named(macros, name, hk_f_skip_name(name)) != nullptr;
    }
    const Macro *macro = macro_named(macros, name, *text);
    return macro ? evaluate(macros, &(const char *){macro->text}, 0, depth + 1)
                 : g_ascii_strtoll(name, nullptr, 0);
}

static int64_t evaluate_operand(HkMacros *macros, const char **text, int depth)
{
    char first = *(*text = skip_blanks(*text));
    if (!first || depth > DEEPEST_CONDITION || --macros->budget < 0)
        return 0;
    if (hk_f_is_name_char(first))
        return evaluate_name(macros, text, depth);
    ++*text;
    int64_t value =
        first == '(' ? evaluate(macros, text, 0, depth + 1) : evaluate_operand(macros, text, depth + 1);
    *text += first == '(' && **text == ')';
    return first == '!' ? !value : first == '-' ? hk_wrapping_mul(value, -1) : first == '~' ? ~value : value;
}

static int64_t evaluate(HkMacros *macros, const char **text, int least_precedence, int depth)
{
    static const struct {
        const char *text;
        HkOp op;
        bool negates;
    } operators[] = {{"||", HK_OP_OR},    {"&&", HK_OP_AND},     {"==", HK_OP_EQ}, {"!=", HK_OP_EQ, true},
                     {"<<", HK_OP_SHL},   {">>", HK_OP_SHR},     {"<=", HK_OP_LE}, {">=", HK_OP_LT, true},
                     {"<", HK_OP_LT},     {">", HK_OP_LE, true}, {"+", HK_OP_ADD}, {"-", HK_OP_SUB},
                     {"*", HK_OP_MUL},    {"/", HK_OP_DIV},      {"%", HK_OP_REM}, {"&", HK_OP_BIT_AND},
                     {"|", HK_OP_BIT_OR}, {"^", HK_OP_BIT_XOR}};
    for (int64_t value = evaluate_operand(macros, text, depth);;) {
        size_t i = 0;
        *text = skip_blanks(*text);
        while (i < G_N_ELEMENTS(operators) && !hk_f_after(*text, operators[i].text))
            i++;
        int precedence = i < G_N_ELEMENTS(operators) ? hk_op_info(operators[i].op)->precedence : -1;
        if (precedence < least_precedence)
            return value;
        *text += strlen(operators[i].text);
        hk_op_fold_integer(operators[i].op, value, evaluate(macros, text, precedence + 1, depth + 1), &value);
        value = operators[i].negates ? !value : value;
    }
}

static bool holds(HkMacros *macros, const char *word, const char *rest)
{
    macros->budget = LONGEST_LINE;
    if (!g_str_has_suffix(word, "def"))
        return evaluate(macros, &rest, 0, 0) != 0;
    return (macro_named(macros, rest, hk_f_skip_name(rest)) == nullptr) == g_str_has_suffix(word, "ndef");
}

bool hk_f_macros_skip_line(const HkMacros *macros)
{
    return macros->open->len > 0 && macros->open->str[macros->open->len - 1] != 'y';
}

/* An empty comment is left, since it joins what stands on either side of it. */
static char *without_comments(const char *directive)
{
    char *text = g_strdup(directive);
    for (char *start = text; (start = strstr(start, "/*")); start += 2) {
        const char *end = strstr(start + 2, "*/");
        if (end != start + 2)
            memset(start, ' ', end ? (size_t)(end + 2 - start) : strlen(start));
    }
    return text;
}

char *hk_f_macros_obey(HkMacros *macros, const char *directive)
{
    g_autofree char *text = without_comments(skip_blanks(directive));
    g_autofree char *word = g_strndup(text, (size_t)(hk_f_skip_name(text) - text));
    const char *rest = skip_blanks(text + strlen(word));
    GString *open = macros->open;
    bool skips = hk_f_macros_skip_line(macros);
    if (hk_f_after(word, "if")) {
        g_string_append_c(open, skips ? 'd' : holds(macros, word, rest) ? 'y' : 'n');
    } else if (open->len > 0 && hk_f_after(word, "el")) {
        char *state = &open->str[open->len - 1];
        *state = (char)(*state != 'n'                                            ? 'd'
                        : strcmp(word, "else") == 0 || holds(macros, word, rest) ? 'y'
                                                                                 : 'n');
    } else if (open->len > 0 && strcmp(word, "endif") == 0) {
        g_string_truncate(open, open->len - 1);
    } else if (!skips && strcmp(word, "define") == 0) {
        define(macros, rest);
    } else if (!skips && strcmp(word, "undef") == 0) {
        g_autofree char *name = g_strndup(rest, (size_t)(hk_f_skip_name(rest) - rest));
        g_hash_table_remove(macros->defined, name);
    } else if (!skips && strcmp(word, "include") == 0 && *rest) {
        const Macro *macro = macro_named(macros, rest, hk_f_skip_name(rest));
        rest = macro && *macro->text ? macro->text : rest;
        return g_strndup(rest + 1, strcspn(rest + 1, "\">"));
    }
    return nullptr;
}
