/* Adds a file's directives and races to its result. */
#include "analyzer/directives/directives.h"
#include "cli/cli.h"
#include "reports/report.h"
#include "roofline/describe.h"
#include "support/error.h"

#include <string.h>

bool hk_read_model(HkArguments *arguments, GError **error)
{
    const char *name = arguments->model_name;
    for (char **path = arguments->outputs; !name && path && *path; path++)
        name = hk_is_patch(*path) ? "openmp" : nullptr;
    arguments->model = !name                                      ? HK_NO_DIRECTIVES
                       : g_ascii_strcasecmp(name, "openmp") == 0  ? HK_OPENMP
                       : g_ascii_strcasecmp(name, "openacc") == 0 ? HK_OPENACC
                                                                  : HK_NO_DIRECTIVES;
    return !name || arguments->model ||
           hk_fail(error, "habakkuk", "--directives is %s; give openmp or openacc", name);
}

static json_t *add_entry(json_t *list, const HkFunction *function, const HkFile *file, int line)
{
    return hk_json_add(list, json_pack("{so so si}", "file", hk_json_text(file->path), "function",
                                       hk_json_text(function->name), "line", line));
}

static void describe_clauses(json_t *entry, const HkProposal *proposal)
{
    json_t *clauses = hk_json_set(entry, "clauses", json_array());
    HK_EACH (const HkClause, clause, proposal->clauses)
        hk_json_add(clauses, json_pack("{ss ss* so}", "name", clause->name, "operator", clause->op, "items",
                                       hk_describe_texts(&clause->items)));
}

static void describe_proposal(json_t *list, const HkProposal *proposal, const char *checksum)
{
    json_t *entry = add_entry(list, proposal->function, proposal->stmt->at.file, proposal->stmt->at.line);
    hk_json_set_text(entry, "directive", proposal->directive);
    if (proposal->within_line)
        hk_json_set_number(entry, "within_line", proposal->within_line);
    if (proposal->reason) {
        hk_json_set_text(entry, "reason", proposal->reason);
        return;
    }
    describe_clauses(entry, proposal);
    hk_json_set(entry, "region_line",
                proposal->region_line ? json_integer(proposal->region_line) : json_null());
    hk_json_set(entry, "nowait", json_boolean(proposal->has_nowait));
    hk_json_set(entry, "changes_rounding", json_boolean(proposal->changes_rounding));
    hk_json_set(entry, "rests_on", hk_describe_texts(&proposal->rests_on));
    hk_json_set_text(entry, "checksum", checksum);
    json_t *insertions = hk_json_set(entry, "insertions", json_array());
    HK_EACH (const HkInsertion, insertion, proposal->insertions)
        hk_json_add(insertions, json_pack("{si so}", "before_line", insertion->before_line, "text",
                                          hk_json_text(insertion->text)));
}

void hk_add_directives(const HkArguments *arguments, const HkUnit *unit, const char *path, json_t *result)
{
    HkDirectiveRequest request = {arguments->model, arguments->request.options.assumes_no_alias,
                                  .line = arguments->request.line};
    HK_EACH (const HkFunction, function, unit->functions)
        if (hk_request_picks(&arguments->request, function) && strcmp(function->at.file->path, path) == 0)
            hk_list_add(unit->arena, &request.functions, function);
    HkDirectives found = hk_find_directives(unit, &request);
    json_t *proposals = hk_json_set(result, "directives", json_array()),
           *races = hk_json_set(result, "races", json_array());
    const HkProposal *first = found.proposals.count ? found.proposals.items[0] : nullptr;
    g_autofree char *checksum = first ? hk_patch_checksum(first->function->at.file->text) : nullptr;
    HK_EACH (const HkProposal, proposal, found.proposals)
        describe_proposal(proposals, proposal, checksum);
    HK_EACH (const HkRace, race, found.races) {
        json_t *entry = add_entry(races, race->function, race->function->at.file, race->line);
        hk_json_set_text(entry, "kind", race->kind);
        hk_json_set_text(entry, "variable", race->variable);
        hk_json_set_text(entry, "message", race->message);
    }
}

void hk_join_directives(const HkArguments *arguments, json_t *result, const json_t *other, GHashTable *seen)
{
    static const char *const lists[] = {"directives", "races"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        json_t *entries = hk_json_at(other, lists[i]);
        if (!hk_json_at(result, lists[i]) && (json_array_size(entries) > 0 || (i == 0 && arguments->model)))
            hk_json_set(result, lists[i], json_array());
        if (json_array_size(entries) == 0)
            continue;
        /* A file may be named twice, or through a link. */
        const char *path = hk_json_text_at(json_array_get(entries, 0), "file");
        g_autofree char *real = realpath(path, nullptr);
        if (g_hash_table_add(seen, g_strconcat(lists[i], " ", real ? real : path, nullptr)))
            json_array_extend(hk_json_at(result, lists[i]), entries);
    }
}
