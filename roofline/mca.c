/* llvm-mca knows the ports of every core that LLVM schedules for. It is asked about one instruction for each
 * kind of work, precision and width. */
#include "roofline/calibrate.h"

#include <math.h>
#include <string.h>

/* @ is a register, numbered by the digit after it. In x86, $ is the suffix and # the packed one. In Arm, # is
 * a register without its lanes, and $ their size. Where a width has no such instruction, one on the same
 * ports stands in. */
static const struct Instruction {
    const char *op, *x86, *arm, *sve;
    int count; /* of instructions like it that the work takes */
} instructions[] = {{"add", "vadd$ @1, @2, @3", "fadd @1, @2, @3"},
                    {"mul", "vmul$ @1, @2, @3", "fmul @1, @2, @3"},
                    {"fma", "vfmadd213$ @1, @2, @3", "fmadd @1, @2, @3, @4", "fmla @1, p0/m, @2, @3"},
                    {"div", "vdiv$ @1, @2, @3", "fdiv @1, @2, @3", "fdiv @1, p0/m, @1, @2"},
                    {"sqrt", "vsqrt$ @1, @3", "fsqrt @1, @2", "fsqrt @1, p0/m, @2"},
                    {"neg", "vxor# @1, @2, @3", "fneg @1, @2", "fneg @1, p0/m, @2"},
                    {"abs", "vand# @1, @2, @3", "fabs @1, @2", "fabs @1, p0/m, @2"},
                    {"sign", "vand# @1, @2, @3", "bif v1.16b, v2.16b, v3.16b", "and z1.d, z2.d, z3.d", 2},
                    {"minmax", "vmax$ @1, @2, @3", "fmaxnm @1, @2, @3", "fmaxnm @1, p0/m, @1, @2"},
                    {"compare", "vmax$ @1, @2, @3", "fcmgt @1, @2, @3", "fcmgt p1.$, p0/z, @1, @2"},
                    {"select", "vand# @1, @2, @3", "bif v1.16b, v2.16b, v3.16b", "sel @1, p0, @2, @3"},
                    {"convert", "vcvtdq2ps @1, @3", "scvtf @1, @2", "scvtf @1, p0/m, @2"},
                    {"round", "vcvtdq2ps @1, @3", "frintm @1, @2", "frintm @1, p0/m, @2"},
                    {"integer", "addq %rax, %rbx", "add x1, x2, x3"},
                    {"integer_div", "idivl %ecx", "sdiv w1, w2, w3"},
                    {"load", "vmovu# (%rax), @1", "ldr #1, [x0]", "ld1d {z1.d}, p0/z, [x0]"},
                    {"store", "vmovu# @1, (%rax)", "str #1, [x0]", "st1d {z1.d}, p0, [x0]"}};

typedef struct {
    const struct Instruction *instruction;
    bool is_single;
    int bits;
} Question;

static GArray *list_questions(bool is_arm, int widest, bool has_fma)
{
    GArray *questions = g_array_new(FALSE, FALSE, sizeof(Question));
    for (const struct Instruction *own = instructions; own < instructions + G_N_ELEMENTS(instructions); own++)
        for (int single = 0; single < 2 && (has_fma || strcmp(own->op, "fma") != 0); single++)
            for (int bits = 0; bits <= widest; bits = MAX(2 * bits, 128))
                if (!is_arm || bits <= 128 || bits == widest)
                    g_array_append_val(questions, ((Question){own, single, bits}));
    return questions;
}

static void append_x86(GString *text, const Question *question)
{
    const char *op = question->instruction->op, *precision = question->is_single ? "s" : "d",
               *pattern = question->instruction->x86;
    if (question->bits == 0 && hk_is_one_of(op, "load store sqrt"))
        pattern = *op == 'l' ? "vmov$ (%rax), @1" : op[1] == 't' ? "vmov$ @1, (%rax)" : "vsqrt$ @1, @2, @3";
    for (; *pattern; pattern++)
        if (*pattern == '$' || *pattern == '#')
            g_string_append_printf(text, "%s%s", *pattern == '$' && question->bits == 0 ? "s" : "p",
                                   precision);
        else if (*pattern == '@')
            g_string_append(text, question->bits == 512 ? "%zmm" : question->bits == 256 ? "%ymm" : "%xmm");
        else
            g_string_append_c(text, *pattern);
}

static void append_arm(GString *text, const Question *question)
{
    const struct Instruction *own = question->instruction;
    int bits = question->bits;
    const char *precision = question->is_single ? "s" : "d";
    const char *pattern = bits > 128 && own->sve                ? own->sve
                          : bits && strcmp(own->op, "fma") == 0 ? "fmla @1, @2, @3"
                                                                : own->arm;
    for (; *pattern; pattern++)
        if (*pattern == '$' || (strchr("@#", *pattern) && bits == 0))
            g_string_append(text, precision);
        else if (*pattern == '@')
            g_string_append_printf(text, "%s%c.%s%s", bits > 128 ? "z" : "v", *++pattern,
                                   bits > 128            ? ""
                                   : question->is_single ? "4"
                                                         : "2",
                                   precision);
        else
            g_string_append_c(text, (char)(*pattern == '#' ? 'q' : *pattern));
}

char *hk_mca_input(bool is_arm, int bits, bool has_fma)
{
    g_autoptr(GArray) questions = list_questions(is_arm, bits, has_fma);
    GString *text = g_string_new(nullptr);
    for (guint i = 0; i < questions->len; i++) {
        (is_arm ? append_arm : append_x86)(text, &g_array_index(questions, Question, i));
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

/* The unit's number follows its name as a raw byte. */
static char *port_name(const json_t *resource)
{
    const char *name = json_string_value(resource);
    size_t length = json_string_length(resource);
    return length >= 2 && name[length - 2] == '.'
               ? g_strdup_printf("%.*s%d", (int)length - 1, name, name[length - 1])
               : g_strdup(name ? name : "");
}

static void add_port(json_t *ports, const char *name)
{
    HK_JSON_EACH (port, ports)
        if (strcmp(json_string_value(port), name) == 0)
            return;
    hk_json_add(ports, hk_json_text(name));
}

static bool are_alike(const char *a, const char *b)
{
    size_t stem = strlen(a);
    while (stem > 0 && strchr("0123456789.", a[stem - 1]))
        stem--;
    return strncmp(a, b, stem) == 0 && strspn(b + stem, "0123456789.") == strlen(b + stem);
}

static bool has_share(const json_t *share, double each)
{
    return fabs(json_number_value(share) - each) <= 0.01;
}

/* Whether the ports that are named like `first`, and have its share, add up to whole cycles. */
static bool make_whole_cycles(json_t *shares, const char *first, double each)
{
    double sum = 0;
    const char *name;
    const json_t *share;
    json_object_foreach (shares, name, share)
        sum += are_alike(first, name) && has_share(share, each) ? each : 0;
    return fabs(sum - round(sum)) < 0.05;
}

/* Dividers are priced apart. The models of Zen put vector loads on the pipes of stores, which the cores do
 * not. */
static bool is_real_port(const char *name)
{
    return !strstr(name, "Div") && !strstr(name, "FP45") && !strstr(name, "LSU");
}

/* llvm-mca spreads an instruction evenly over the ports that it may take, so ports with the same share are
 * one choice: those of one kind, if they can be. `shares` maps each port's name to its share, and is emptied.
 */
static json_t *group_ports(json_t *shares, json_t *ports, double times, bool has_divider)
{
    json_t *cycles = json_object(), *share;
    while (json_object_size(shares) > 0) {
        g_autofree char *first = g_strdup(json_object_iter_key(json_object_iter(shares)));
        g_autoptr(GString) names = g_string_new(nullptr);
        double each = json_number_value(json_object_get(shares, first)), count = 0;
        bool is_one_kind = make_whole_cycles(shares, first, each);
        const char *name;
        void *next;
        json_object_foreach_safe (shares, next, name, share) {
            if ((is_one_kind && !are_alike(first, name)) || !has_share(share, each))
                continue;
            if (is_real_port(name))
                g_string_append_printf(names, "%s%s", count++ > 0 ? "|" : "", name), add_port(ports, name);
            json_object_del(shares, name);
        }
        if (count > 0 && json_object_size(cycles) + 1 < HK_MOST_PORT_USES)
            hk_json_set_number(cycles, names->str, has_divider ? 1 : round(100 * each * count * times) / 100);
    }
    return cycles;
}

/* Some models hold a whole pipe for a division. Here a divider stands apart, which leaves the pipe to the
 * rest. */
static json_t *new_row(const Question *question, const json_t *info, json_t *shares, json_t *ports)
{
    const char *op = question->instruction->op;
    bool divides = hk_is_one_of(op, "div sqrt integer_div");
    double times = MAX(question->instruction->count, 1);
    json_t *row = json_pack("{ss}", "op", op), *cycles = group_ports(shares, ports, times, divides);
    if (divides)
        hk_json_set_number(cycles, *op == 'i' ? "integer divider" : "divider",
                           round(100 * hk_json_number_at(info, "RThroughput")) / 100);
    if (question->is_single)
        hk_json_set_text(row, "type", "fp32");
    if (question->bits)
        hk_json_set_number(row, "bits", question->bits);
    json_object_update_new(row, json_pack("{so so ss}", "latency",
                                          hk_json_number(times * hk_json_number_at(info, "Latency")),
                                          "cycles", cycles, "source", "llvm"));
    return row;
}

static json_t *shares_of(const json_t *report, const json_t *region, guint instruction)
{
    json_t *shares = json_object();
    HK_JSON_EACH (use, hk_json_at(region, "ResourcePressureView.ResourcePressureInfo"))
        if (hk_json_number_at(use, "InstructionIndex") == instruction) {
            g_autofree char *name =
                port_name(json_array_get(hk_json_at(report, "TargetInfo.Resources"),
                                         (size_t)json_integer_value(hk_json_at(use, "ResourceIndex"))));
            hk_json_set_number(shares, name, hk_json_number_at(use, "ResourceUsage"));
        }
    return shares;
}

/* Whether the rows so far already say the same of its precision and width. */
static bool is_implied(const json_t *rows, const json_t *row)
{
    const json_t *last = nullptr;
    HK_JSON_EACH (other, rows)
        if (json_equal(hk_json_at(other, "op"), hk_json_at(row, "op")) &&
            json_number_value(hk_json_at(other, "bits")) <= json_number_value(hk_json_at(row, "bits")))
            last = other;
    return last && json_equal(hk_json_at(last, "cycles"), hk_json_at(row, "cycles")) &&
           json_equal(hk_json_at(last, "latency"), hk_json_at(row, "latency"));
}

json_t *hk_mca_core(const char *output, bool is_arm, int bits, bool has_fma)
{
    json_auto_t *report = json_loads(output, JSON_ALLOW_NUL, nullptr);
    const json_t *region = json_array_get(hk_json_at(report, "CodeRegions"), 0),
                 *infos = hk_json_at(region, "InstructionInfoView.InstructionList");
    g_autoptr(GArray) questions = list_questions(is_arm, bits, has_fma);
    if (json_array_size(infos) != questions->len)
        return nullptr;
    json_t *ports = json_array(), *rows = json_array();
    for (guint i = 0; i < questions->len; i++) {
        json_auto_t *shares = shares_of(report, region, i);
        json_auto_t *row =
            new_row(&g_array_index(questions, Question, i), json_array_get(infos, i), shares, ports);
        if (!is_implied(rows, row))
            json_array_append(rows, row);
    }
    add_port(ports, "divider"), add_port(ports, "integer divider"), add_port(ports, "libm");
    g_autofree char *source =
        g_strdup_printf("Derived from llvm-mca's model of %s", hk_json_text_at(report, "TargetInfo.CPUName"));
    return json_pack("{so so s{ss} s{ss ss}}", "ports", ports, "operations", rows, "sources", "llvm", source,
                     "target", "architecture", is_arm ? "aarch64" : "x86_64", "cpu",
                     hk_json_text_at(report, "TargetInfo.CPUName"));
}

json_t *hk_mca_rows(const char *output)
{
    json_auto_t *report = json_loads(output, JSON_ALLOW_NUL, nullptr), *ports = json_array();
    const json_t *region = json_array_get(hk_json_at(report, "CodeRegions"), 0);
    json_t *rows = json_array();
    HK_JSON_EACH (info, hk_json_at(region, "InstructionInfoView.InstructionList")) {
        json_auto_t *shares = shares_of(report, region, (guint)info_index);
        hk_json_add(rows, json_pack("{sO so}", "latency", hk_json_at(info, "Latency"), "cycles",
                                    group_ports(shares, ports, 1, false)));
    }
    return rows;
}

void hk_mca_complete(json_t *core, const json_t *other)
{
    json_object_update_missing(hk_json_at(core, "sources"), hk_json_at(other, "sources"));
    json_object_update_missing(core, (json_t *)other);
    HK_JSON_EACH (row, hk_json_at(other, "operations"))
        if (hk_json_at(row, "cycles.libm"))
            json_array_append(hk_json_at(core, "operations"), (json_t *)row);
}
