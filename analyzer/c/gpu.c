/* The built-in variables and functions of CUDA and OpenCL. */
#include "analyzer/c/lower.h"

#include <string.h>

enum { OPENCL_LOCAL_SPACE = 2 };

bool hk_c_is_annotated(HkLowering *lowering, CXCursor declaration, const char *word)
{
    HkCursors parts = lowering->grid && libclang.Cursor_hasAttrs(declaration)
                          ? hk_c_children(lowering, declaration)
                          : (HkCursors){};
    for (int i = 0; i < parts.count; i++)
        if (parts.items[i].kind == CXCursor_AnnotateAttr &&
            strcmp(hk_c_name(lowering, parts.items[i]), word) == 0)
            return true;
    return false;
}

bool hk_c_is_per_block(HkLowering *lowering, CXCursor declaration)
{
    if (lowering->language != HK_OPENCL)
        return hk_c_is_annotated(lowering, declaration, "shared");
    CXType type = libclang.getCanonicalType(libclang.getCursorType(declaration));
    return libclang.getAddressSpace(type.kind == CXType_Pointer && declaration.kind == CXCursor_ParmDecl
                                        ? libclang.getPointeeType(type)
                                        : type) == OPENCL_LOCAL_SPACE;
}

static const HkExpr *grid_part(HkLowering *lowering, HkGridPart part, int axis)
{
    return hk_expr_var(lowering->arena, lowering->at, lowering->grid->parts[part][axis]);
}

const HkExpr *hk_c_grid_member(HkLowering *lowering, CXCursor member, CXCursor record)
{
    static const char *const names[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    record = hk_c_bare(lowering, record);
    if (record.kind != CXCursor_DeclRefExpr ||
        !libclang.Location_isInSystemHeader(libclang.getCursorLocation(libclang.getCursorReferenced(record))))
        return nullptr;
    for (int part = 0; part < HK_GRID_PARTS; part++)
        if (strcmp(hk_c_name(lowering, record), names[part]) == 0)
            return grid_part(lowering, part, CLAMP(*hk_c_name(lowering, member) - 'x', 0, HK_GRID_AXES - 1));
    return nullptr;
}

static const HkExpr *argument(HkLowering *lowering, const HkCallSite *site, int index)
{
    return hk_c_value(lowering, site->arguments.items[index]);
}

static const HkExpr *work_item(HkLowering *lowering, const HkCallSite *site)
{
    static const char *const names[] = {"get_local_id", "get_group_id", "get_local_size", "get_num_groups"};
    const HkExpr *which = hk_c_constant(lowering, site->arguments.items[0], lowering->at);
    if (!which || which->integer < 0 || which->integer >= HK_GRID_AXES)
        return hk_c_unsupported(lowering, site->cursor,
                                "a work-item index whose dimension is not a constant");
    int axis = (int)which->integer;
    for (int part = 0; part < HK_GRID_PARTS; part++)
        if (strcmp(site->name, names[part]) == 0)
            return grid_part(lowering, part, axis);
    bool is_size = strcmp(site->name, "get_global_size") == 0;
    const HkExpr *whole = hk_expr_arithmetic(
        lowering->arena, HK_OP_MUL, grid_part(lowering, is_size ? HK_GRID_SIZE : HK_BLOCK_INDEX, axis),
        grid_part(lowering, HK_BLOCK_SIZE, axis));
    return is_size ? whole
                   : hk_expr_arithmetic(lowering->arena, HK_OP_ADD, whole,
                                        grid_part(lowering, HK_THREAD_INDEX, axis));
}

static const struct Operation {
    const char *names;
    HkOp op;
    bool is_atomic;
} operations[] = {{"__fadd_rn __dadd_rn", HK_OP_ADD},
                  {"__fsub_rn __dsub_rn", HK_OP_SUB},
                  {"__fmul_rn __dmul_rn __mul24 __umul24 mul24", HK_OP_MUL},
                  {"__fdividef fdividef __fdiv_rn __ddiv_rn native_divide half_divide", HK_OP_DIV},
                  {"atomicAdd atomic_add atom_add", HK_OP_ADD, true},
                  {"atomicSub atomic_sub atom_sub", HK_OP_SUB, true},
                  {"atomicMin atomic_min atom_min", HK_OP_MIN, true},
                  {"atomicMax atomic_max atom_max", HK_OP_MAX, true}};

static const HkExpr *operate(HkLowering *lowering, const HkCallSite *site, const struct Operation *how)
{
    const HkExpr *a = argument(lowering, site, 0), *b = argument(lowering, site, 1);
    if (!how->is_atomic)
        return hk_expr_arithmetic(lowering->arena, how->op, a, b);
    const HkExpr *place = hk_c_pointee(lowering, a), *before = hk_c_saved(lowering, place);
    hk_c_assign(lowering, place, hk_expr_arithmetic(lowering->arena, how->op, before, b));
    return before;
}

static const HkExpr *on_one(HkLowering *lowering, const HkCallSite *site)
{
    HkArena *arena = lowering->arena;
    bool is_root = hk_is_one_of(site->name, "rsqrt rsqrtf native_rsqrt half_rsqrt");
    if (is_root || hk_is_one_of(site->name, "native_recip half_recip __frcp_rn __drcp_rn")) {
        const HkExpr *a = hk_expr_convert(arena, argument(lowering, site, 0), site->type);
        return hk_expr_arithmetic(arena, HK_OP_DIV, hk_expr_int(arena, a->at, &hk_type_index, 1),
                                  is_root ? hk_expr_op(arena, HK_OP_SQRT, a->type, a, nullptr, nullptr) : a);
    }
    if (g_str_has_prefix(site->name, "convert_"))
        return hk_expr_convert(arena, argument(lowering, site, 0), site->type);
    if (strcmp(site->name, "__ldg") == 0)
        return hk_c_pointee(lowering, argument(lowering, site, 0));
    return hk_is_one_of(
               site->name,
               "get_global_id get_global_size get_local_id get_local_size get_group_id get_num_groups")
               ? work_item(lowering, site)
               : nullptr;
}

const HkExpr *hk_c_gpu_call(HkLowering *lowering, const HkCallSite *site)
{
    int count = site->arguments.count;
    if (hk_is_one_of(site->name, "__syncthreads __syncwarp __threadfence __threadfence_block barrier "
                                 "work_group_barrier mem_fence"))
        return hk_expr_unknown(lowering->arena, lowering->at, &hk_type_void);
    if (!hk_type_is_number(site->type))
        return nullptr;
    for (size_t i = 0; count == 2 && i < G_N_ELEMENTS(operations); i++)
        if (hk_is_one_of(site->name, operations[i].names))
            return operate(lowering, site, &operations[i]);
    return count == 1 ? on_one(lowering, site) : nullptr;
}

bool hk_c_blank_launches(char *source)
{
    g_autoptr(GRegex) launch = g_regex_new("<\\s*<\\s*<[^;{]*>\\s*>\\s*>", G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    bool is_found = g_regex_match(launch, source, 0, &match);
    for (int from, to; g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &from, &to);
         g_match_info_next(match, nullptr))
        for (char *c = source + from; c < source + to; c++)
            *c = (char)(strchr("\r\n\\", *c) ? *c : ' ');
    return is_found;
}

void hk_c_blank_included_launches(HkLowering *lowering, HkList *blanked)
{
    for (unsigned i = 0; lowering->language == HK_CUDA && i < libclang.getNumDiagnostics(lowering->tu); i++) {
        CXDiagnostic diagnostic = libclang.getDiagnostic(lowering->tu, i);
        CXFile handle;
        HkFile *file =
            hk_c_locate(lowering, libclang.getDiagnosticLocation(diagnostic), &handle, nullptr).file;
        libclang.disposeDiagnostic(diagnostic);
        if (strstr(file->text, "<<") && hk_c_blank_launches((char *)file->text))
            hk_list_add(lowering->arena, blanked, file);
    }
}
