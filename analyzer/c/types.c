/* libclang's types as the IR's. */
#include "analyzer/c/lower.h"

typedef struct {
    HkLowering *lowering;
    HkType *record;
} FieldCollector;

static enum CXVisitorResult add_field(CXCursor cursor, void *data)
{
    FieldCollector *collector = data;
    HkLowering *lowering = collector->lowering;
    long long offset_bits = libclang.Cursor_getOffsetOfField(cursor);
    HkField *field = HK_MAKE(lowering->arena, HkField, .name = hk_c_name(lowering, cursor),
                             .offset_bytes = MAX(offset_bits, 0) / 8,
                             .is_restrict = libclang.isRestrictQualifiedType(
                                 libclang.getCanonicalType(libclang.getCursorType(cursor))));
    hk_c_remember(lowering, cursor, field);
    field->type = hk_c_type(lowering, libclang.getCursorType(cursor));
    hk_list_add(lowering->arena, &collector->record->fields, field);
    return CXVisit_Continue;
}

static int64_t size_of(CXType type)
{
    long long size_bytes = libclang.Type_getSizeOf(type);
    return MAX(size_bytes, 0);
}

static const HkType *record_type(HkLowering *lowering, CXType type)
{
    CXCursor declaration = libclang.getTypeDeclaration(type);
    HkType *record = hk_c_recall(lowering, declaration);
    if (record)
        return record;
    const HkType *standard = lowering->language >= HK_CXX ? hk_c_standard_type(lowering, type) : nullptr;
    if (standard)
        return standard;
    record = HK_MAKE(lowering->arena, HkType, .kind = HK_TYPE_RECORD, .size_bytes = size_of(type),
                     .is_union = declaration.kind == CXCursor_UnionDecl);
    hk_c_remember(lowering, declaration, record);
    libclang.Type_visitFields(type, add_field, &(FieldCollector){lowering, record});
    return record;
}

static const HkType *pointer_type(HkLowering *lowering, CXType pointee, const HkType *element)
{
    return HK_MAKE(lowering->arena, HkType, .kind = HK_TYPE_POINTER, .size_bytes = 8, .element = element,
                   .points_to_const = libclang.isConstQualifiedType(libclang.getCanonicalType(pointee)));
}

static const HkType *array_type(HkLowering *lowering, CXType type, const HkType *element,
                                const HkExpr *extent)
{
    long long length = libclang.getArraySize(type);
    if (length >= 0)
        extent = hk_expr_int(lowering->arena, lowering->at, &hk_type_index, length);
    return HK_MAKE(lowering->arena, HkType, .kind = HK_TYPE_ARRAY, .element = element, .extent = extent,
                   .size_bytes = length >= 0 ? hk_wrapping_mul(length, element->size_bytes) : 0,
                   .points_to_const = libclang.isConstQualifiedType(libclang.getCanonicalType(type)));
}

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

const HkType *hk_c_type(HkLowering *lowering, CXType type)
{
    type = libclang.getCanonicalType(type);
    if (is_array(type))
        return array_type(lowering, type, hk_c_type(lowering, libclang.getElementType(type)), nullptr);
    switch (type.kind) {
    case CXType_Void:
        return &hk_type_void;
    case CXType_Bool:
        return &hk_type_bool;
    case CXType_Float:
    case CXType_Double:
    case CXType_LongDouble:
    case CXType_Float128:
    case CXType_Half:
    case CXType_Float16:
    case CXType_BFloat16:
        return hk_type_real(size_of(type));
    case CXType_Complex:
        return hk_type_complex(hk_c_type(lowering, libclang.getElementType(type)));
    case CXType_LValueReference:
    case CXType_RValueReference:
    case CXType_Pointer: {
        CXType pointee = libclang.getPointeeType(type);
        return pointer_type(lowering, pointee, hk_c_type(lowering, pointee));
    }
    case CXType_Record:
        return record_type(lowering, type);
    case CXType_Atomic:
        return hk_c_type(lowering, libclang.Type_getValueType(type));
    default:
        if (type.kind == CXType_Enum || (type.kind > CXType_Bool && type.kind <= CXType_Int128))
            return hk_type_int(size_of(type), type.kind <= CXType_UInt128);
        return &hk_type_opaque;
    }
}

bool hk_c_is_reference(CXType type)
{
    type = libclang.getCanonicalType(type);
    return type.kind == CXType_LValueReference || type.kind == CXType_RValueReference;
}

static bool varies(CXType type)
{
    type = libclang.getCanonicalType(type);
    if (type.kind == CXType_Pointer)
        return varies(libclang.getPointeeType(type));
    return type.kind == CXType_VariableArray || (is_array(type) && varies(libclang.getElementType(type)));
}

/* The extents stand innermost first, so each dimension takes the last one left. */
const HkType *hk_c_written_type(HkLowering *lowering, CXType type, HkCursors extents)
{
    if (!varies(type))
        return hk_c_type(lowering, type);
    if (type.kind == CXType_Elaborated)
        return hk_c_written_type(lowering, libclang.Type_getNamedType(type), extents);
    if (type.kind == CXType_Typedef) {
        const HkType *declared = hk_c_recall(lowering, libclang.getTypeDeclaration(type));
        return declared ? declared : hk_c_type(lowering, type);
    }
    if (type.kind == CXType_Pointer) {
        CXType pointee = libclang.getPointeeType(type);
        return pointer_type(lowering, pointee, hk_c_written_type(lowering, pointee, extents));
    }
    if (!is_array(type)) {
        CXType canonical = libclang.getCanonicalType(type);
        return hk_c_written_type(lowering, canonical, extents);
    }
    const HkExpr *extent = nullptr;
    if (type.kind != CXType_IncompleteArray && extents.count > 0)
        extent = hk_c_saved(lowering, hk_c_value(lowering, extents.items[--extents.count]));
    return array_type(lowering, type, hk_c_written_type(lowering, libclang.getElementType(type), extents),
                      extent);
}
