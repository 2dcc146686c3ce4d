/* The sources that are in reach, and which of them defines a name. */
#include "analyzer/fortran/syntax.h"

#include <stdlib.h>
#include <string.h>

/* Names to the parts that bear them: modules, and external procedures. */
typedef struct {
    GHashTable *parts[2];
} Index;

struct HkFortranLibrary {
    const char *const *flags;
    const HkHeaders *headers;
    bool follows_all, follows_slices;
    GMutex lock;
    GPtrArray *sources;
    GHashTable *inputs;  /* path -> HkSource */
    GHashTable *folders; /* path -> Index, once it has been needed */
    Index *index;        /* of the inputs */
};

bool hk_fortran_is_source(const char *path)
{
    static const char *const extensions[] = {".f",   ".for", ".ftn", ".fpp", ".f77",
                                             ".f90", ".f95", ".f03", ".f08"};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(extensions); i++)
        if (g_ascii_strcasecmp(extension, extensions[i]) == 0)
            return true;
    return false;
}

static void read_flag(HkDialect *dialect, const char *flag, const char *next)
{
    const char *rest = flag[0] == '-' && flag[1] && flag[2] ? flag + 2 : next;
    if (hk_f_after(flag, "-I") || hk_f_after(flag, "-U"))
        g_ptr_array_add(flag[1] == 'I' ? dialect->folders : dialect->macros, g_strdup(rest));
    else if (hk_f_after(flag, "-D"))
        g_ptr_array_add(dialect->macros, g_strconcat(rest, strchr(rest, '=') ? "" : "=1", nullptr));
    else if (hk_is_one_of(flag, "-r8 -fdefault-real-8 -freal-4-real-8 -autodouble -Mr8") ||
             (hk_is_one_of(flag, "-real-size -s") && g_str_has_suffix(next, "64")))
        dialect->real_bytes = 8;
    else if (hk_is_one_of(flag, "-i8 -fdefault-integer-8"))
        dialect->integer_bytes = 8;
    else if ((rest = hk_f_after(flag, "-ffixed-line-length-")) ||
             hk_is_one_of(flag, "-132 -extend-source -Mextend"))
        dialect->columns = !rest                           ? 132
                           : strtol(rest, nullptr, 10) > 6 ? (int)MIN(strtol(rest, nullptr, 10), 1 << 20)
                                                           : 1 << 20;
    else if (hk_is_one_of(flag, "-fopenmp -qopenmp -mp"))
        dialect->uses_openmp = true, g_ptr_array_add(dialect->macros, g_strdup("_OPENMP=201511"));
    dialect->is_free |= hk_is_one_of(flag, "-ffree-form -free -FR -Mfree");
    dialect->is_fixed |= hk_is_one_of(flag, "-ffixed-form -fixed -FI -Mfixed");
    dialect->uses_cpp |= hk_is_one_of(flag, "-cpp -fpp -Mpreprocess");
}

static HkDialect dialect_of(const char *const *flags)
{
    HkDialect dialect = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free), 4, 8,
                         4};
    for (const char *const *flag = flags; *flag; flag++)
        read_flag(&dialect, flag[0], flag[1] ? flag[1] : "");
    /* gfortran widens DOUBLE PRECISION too, unless it is told not to. */
    if (g_strv_contains(flags, "-fdefault-real-8") && !g_strv_contains(flags, "-fdefault-double-8"))
        dialect.double_bytes = 16;
    return dialect;
}

static HkSource *new_source(const char *path, const char *const *flags, const HkHeaders *headers)
{
    HkArena *arena = hk_arena_new();
    g_autoptr(GError) error = nullptr;
    HkSource *source =
        HK_MAKE(arena, HkSource, arena, hk_f_open(arena, path, &error), dialect_of(flags), headers);
    if (source->file)
        hk_f_outline(source);
    else
        source->fault = hk_arena_printf(arena, "%s", error->message);
    return source;
}

HkSource *hk_f_source_spelt(const HkSource *source)
{
    HkArena *arena = hk_arena_new();
    HkSource *spelt = HK_MAKE(arena, HkSource, arena, source->file, source->dialect, source->headers,
                              .keeps_spelling = true);
    g_ptr_array_ref(spelt->dialect.folders);
    g_ptr_array_ref(spelt->dialect.macros);
    hk_f_outline(spelt);
    return spelt;
}

void hk_f_source_free(void *data)
{
    HkSource *source = data;
    HK_EACH (HkPart, part, source->parts) {
        g_string_free(part->text, TRUE);
        g_array_unref(part->origins);
        if (part->parsed.retval)
            hk_f_declarations_free(part->parsed.retval);
    }
    g_ptr_array_unref(source->dialect.folders);
    g_ptr_array_unref(source->dialect.macros);
    hk_arena_free(source->arena);
}

static Index *new_index()
{
    Index *index = g_new(Index, 1);
    for (int i = 0; i < 2; i++)
        index->parts[i] =
            g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_ptr_array_unref);
    return index;
}

static void free_index(void *data)
{
    Index *index = data;
    for (int i = 0; i < 2; i++)
        g_hash_table_unref(index->parts[i]);
    g_free(index);
}

/* Takes the source over. The lock is held. */
static void enter(HkFortranLibrary *library, Index *index, HkSource *source)
{
    g_ptr_array_add(library->sources, source);
    HK_EACH (HkPart, part, source->parts) {
        if (part->parent || part->kind == HK_PART_PROGRAM || source->fault)
            continue;
        GHashTable *table = index->parts[part->kind == HK_PART_MODULE];
        GPtrArray *namesakes = g_hash_table_lookup(table, part->name);
        if (!namesakes)
            g_hash_table_insert(table, (char *)part->name, namesakes = g_ptr_array_new());
        g_ptr_array_add(namesakes, part);
    }
}

HkFortranLibrary *hk_fortran_library_new(const char *const *flags, const HkHeaders *headers)
{
    HkFortranLibrary *library = g_new0(HkFortranLibrary, 1);
    library->flags = flags;
    library->headers = headers;
    g_mutex_init(&library->lock);
    library->sources = g_ptr_array_new_with_free_func(hk_f_source_free);
    library->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    library->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_index);
    library->index = new_index();
    return library;
}

void hk_fortran_library_free(HkFortranLibrary *library)
{
    free_index(library->index);
    g_hash_table_unref(library->folders);
    g_hash_table_unref(library->inputs);
    g_ptr_array_unref(library->sources);
    g_mutex_clear(&library->lock);
    g_free(library);
}

void hk_fortran_follow_all(HkFortranLibrary *library)
{
    library->follows_all = true;
}

void hk_fortran_follow_slices(HkFortranLibrary *library)
{
    library->follows_all = library->follows_slices = true;
}

bool hk_f_follows_slices(const HkFortranLibrary *library)
{
    return library->follows_slices;
}

bool hk_f_follows_all(const HkFortranLibrary *library)
{
    return library->follows_all;
}

void hk_fortran_add(HkFortranLibrary *library, const char *path, const char *const *flags)
{
    HkSource *source = new_source(path, flags, library->headers);
    g_mutex_lock(&library->lock);
    g_hash_table_insert(library->inputs, g_strdup(path), source);
    enter(library, library->index, source);
    g_mutex_unlock(&library->lock);
}

HkSource *hk_f_source_of(HkFortranLibrary *library, const char *path)
{
    return g_hash_table_lookup(library->inputs, path);
}

static const Index *index_of(HkFortranLibrary *library, const char *folder)
{
    g_mutex_lock(&library->lock);
    Index *index = g_hash_table_lookup(library->folders, folder);
    g_autoptr(GDir) listing = index ? nullptr : g_dir_open(folder, 0, nullptr);
    if (!index)
        g_hash_table_insert(library->folders, g_strdup(folder), index = new_index());
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, nullptr);
        if (hk_fortran_is_source(name) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            enter(library, index, new_source(path, library->flags, library->headers));
    }
    g_mutex_unlock(&library->lock);
    return index;
}

/* A tree may hold several programs, each with its own version of a module. */
static HkPart *nearest(const Index *index, const char *from, const char *name, bool is_module)
{
    const GPtrArray *namesakes = g_hash_table_lookup(index->parts[is_module], name);
    HkPart *best = nullptr;
    size_t best_nearness = 0;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        HkPart *part = namesakes->pdata[i];
        size_t own = hk_path_nearness(part->source->file->path, from);
        if (!best || own > best_nearness ||
            (own == best_nearness && strcmp(part->source->file->path, best->source->file->path) < 0))
            best = part, best_nearness = own;
    }
    return best;
}

HkPart *hk_f_find_part(HkFortranLibrary *library, const HkSource *from, const char *name, bool is_module)
{
    HkPart *part = nearest(library->index, from->file->path, name, is_module);
    for (guint i = 0; !part && i < from->dialect.folders->len; i++)
        part = nearest(index_of(library, from->dialect.folders->pdata[i]), from->file->path, name, is_module);
    return part;
}
