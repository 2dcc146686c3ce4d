/* libclang, loaded on first use: a run that reads no C does not pay for it. */
#pragma once

#include <clang-c/Index.h>
#include <glib.h>

// clang-format off
#define HK_LIBCLANG_FUNCTIONS(X) \
    X(createIndex) X(disposeIndex) X(parseTranslationUnit2) X(disposeTranslationUnit) \
    X(getTranslationUnitCursor) X(visitChildren) X(getCString) X(disposeString) \
    X(getNumDiagnostics) X(getDiagnostic) X(disposeDiagnostic) X(getDiagnosticSeverity) \
    X(getDiagnosticLocation) X(getDiagnosticSpelling) \
    X(getFile) X(getFileName) X(getFileContents) X(File_isEqual) X(getExpansionLocation) X(getLocationForOffset) \
    X(getCursorLocation) X(getCursorExtent) X(getRange) X(getRangeStart) X(getRangeEnd) \
    X(Location_isInSystemHeader) X(getSkippedRanges) X(disposeSourceRangeList) \
    X(tokenize) X(disposeTokens) X(getTokenKind) X(getTokenExtent) X(getCursor) \
    X(getCursorSpelling) X(getCursorType) X(getCursorReferenced) X(getCursorDefinition) X(getCanonicalCursor) \
    X(Cursor_hasVarDeclExternalStorage) X(getCursorTLSKind) \
    X(getCursorLinkage) X(getCursorResultType) X(isCursorDefinition) X(isInvalidDeclaration) X(isExpression) \
    X(isStatement) X(hashCursor) X(equalCursors) X(Cursor_isNull) X(Cursor_getNumArguments) X(Cursor_getArgument) \
    X(Cursor_getVarDeclInitializer) X(Cursor_hasVarDeclGlobalStorage) X(Cursor_getOffsetOfField) \
    X(Cursor_isFunctionInlined) X(getEnumConstantDeclValue) X(getCursorBinaryOperatorKind) \
    X(getCursorUnaryOperatorKind) X(Cursor_Evaluate) X(EvalResult_getKind) X(EvalResult_getAsLongLong) \
    X(EvalResult_getAsDouble) X(EvalResult_dispose) \
    X(getCanonicalType) X(getPointeeType) X(getElementType) X(getArraySize) X(getTypeDeclaration) \
    X(getTypedefDeclUnderlyingType) X(Type_getNamedType) X(Type_getValueType) X(Type_getSizeOf) \
    X(Type_visitFields) X(equalTypes) X(isConstQualifiedType) X(isVolatileQualifiedType) \
    X(isRestrictQualifiedType) X(getAddressSpace) \
    X(getCursorSemanticParent) X(getCursorDisplayName) X(getTypeSpelling) X(getSpecializedCursorTemplate) \
    X(Cursor_getNumTemplateArguments) X(Cursor_getTemplateArgumentKind) X(Cursor_getTemplateArgumentType) \
    X(Cursor_getTemplateArgumentValue) X(Type_getTemplateArgumentAsType) X(Cursor_isDynamicCall) \
    X(CXXMethod_isStatic) X(CXXMethod_isDefaulted) X(CXXMethod_isConst) X(Cursor_hasAttrs) \
    X(Cursor_getMangling)
// clang-format on

typedef struct {
#define HK_MEMBER(name) __typeof__(clang_##name) *(name);
    HK_LIBCLANG_FUNCTIONS(HK_MEMBER)
#undef HK_MEMBER
} HkLibclang;

/* clang_getCursorType is `libclang.getCursorType` once hk_libclang_load has succeeded. */
extern HkLibclang libclang;

bool hk_libclang_load(GError **error);
