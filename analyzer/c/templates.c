/* A template has no types until it is used. libclang shows the instances that calls make, and no others, so a
 * template that nothing here calls is given a use: with the arguments of its explicit instantiations, or else
 * with double. */
#include "analyzer/c/lower.h"

#include <string.h>

static bool has_instance(HkLowering *lowering, CXCursor pattern)
{
    HkPosition at = hk_c_position(lowering, pattern);
    HK_EACH (const HkFunction, function, lowering->unit->functions)
        if (function->at.file == at.file && function->at.line == at.line)
            return true;
    return false;
}

/* "<double>" for one whose parameters are named as types of numbers are; else nullptr. */
static const char *plain_arguments(HkLowering *lowering, CXCursor template)
{
    HkCursors parts = hk_c_children(lowering, template);
    const char *arguments = nullptr;
    for (int i = 0; i < parts.count; i++) {
        CXCursor part = parts.items[i];
        if (part.kind < CXCursor_TemplateTypeParameter || part.kind > CXCursor_TemplateTemplateParameter)
            continue;
        if (part.kind == CXCursor_NonTypeTemplateParameter && hk_c_operands(lowering, part).count > 0)
            break;
        if (part.kind != CXCursor_TemplateTypeParameter ||
            !g_regex_match_simple("^(t[0-9]?|type|.*(real|float|scalar|value|data|prec|fp|num|elem).*)$",
                                  hk_c_name(lowering, part), G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return nullptr;
        arguments =
            hk_arena_printf(lowering->arena, "%s%sdouble", arguments ? arguments : "", arguments ? ", " : "");
    }
    return arguments ? hk_arena_printf(lowering->arena, "<%s>", arguments) : nullptr;
}

static HkList arguments_for(HkLowering *lowering, CXCursor template, const HkFile *file)
{
    g_autofree char *name = g_regex_escape_string(hk_c_name(lowering, template), -1);
    g_autofree char *pattern = g_strdup_printf("^[ \\t]*template\\s[^<;{(]*\\b%s\\s*(<[^;({]*>)", name);
    g_autoptr(GRegex) explicit = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    HkList all = {};
    for (g_regex_match(explicit, file->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *arguments = g_match_info_fetch(match, 1);
        hk_list_add_text(lowering->arena, &all, hk_arena_printf(lowering->arena, "%s", arguments));
    }
    const char *plain = all.count == 0 ? plain_arguments(lowering, template) : nullptr;
    if (plain)
        hk_list_add(lowering->arena, &all, plain);
    return all;
}

static void append_path(HkLowering *lowering, GString *text, CXCursor cursor, CXCursor template,
                        const char *arguments)
{
    CXCursor scope = libclang.getCursorSemanticParent(cursor);
    if (scope.kind != CXCursor_TranslationUnit && !libclang.Cursor_isNull(scope))
        append_path(lowering, text, scope, template, arguments);
    const char *name = hk_c_name(lowering, cursor);
    if (*name)
        g_string_append_printf(text, "::%s%s", name,
                               libclang.equalCursors(cursor, template) ? arguments : "");
}

char *hk_c_instantiate(HkLowering *lowering)
{
    g_autoptr(GString) uses = g_string_new(nullptr);
    HK_EACH (const CXCursor, pattern, lowering->templates) {
        CXCursor scope = libclang.getCursorSemanticParent(*pattern);
        bool is_member = scope.kind == CXCursor_ClassTemplate;
        if (is_member == (pattern->kind == CXCursor_FunctionTemplate) ||
            pattern->kind == CXCursor_Constructor || pattern->kind == CXCursor_Destructor ||
            has_instance(lowering, *pattern))
            continue;
        HkList all =
            arguments_for(lowering, is_member ? scope : *pattern, hk_c_position(lowering, *pattern).file);
        HK_EACH (const char, arguments, all) {
            append_path(lowering, g_string_append(uses, "{ auto use = &"), *pattern,
                        is_member ? scope : *pattern, arguments);
            g_string_append(uses, "; }\n");
        }
    }
    return uses->len ? g_strdup_printf("\n\nvoid " HK_USES "() {\n%s}\n", uses->str) : nullptr;
}

void hk_c_list_templates(HkLowering *lowering)
{
    HK_EACH (const CXCursor, pattern, lowering->templates) {
        if (has_instance(lowering, *pattern))
            continue;
        HkFunction *function =
            HK_MAKE(lowering->arena, HkFunction, .name = hk_c_qualified_name(lowering, *pattern),
                    .at = hk_c_position(lowering, *pattern), .last_line = G_MAXINT, .is_defined = true,
                    .is_reported = true,
                    .why_unread = "it is in a template that this file never uses; analyse one that does, or "
                                  "add an explicit instantiation");
        hk_c_list_lost_loops(lowering, function, hk_c_tokens_of(lowering, *pattern), function->at.file);
        hk_unit_add(lowering->unit, function);
    }
}
