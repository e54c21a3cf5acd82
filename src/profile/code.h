/*
 * The code that a run executed, shared by all ranks: modules, functions, places and call paths,
 * each known by its index. It grows with the distinct paths, and each address is looked up once.
 */
#ifndef RANKPROF_PROFILE_CODE_H
#define RANKPROF_PROFILE_CODE_H

#include "format/rank.h"
#include "machine/disassembler.h"
#include "profile/origin.h"
#include "symbols/symbols.h"

struct module {
    struct symbol_module *symbols;
    const char *id;
    const char *name; /* as much of its path as tells it from the others; see code_label */
    enum origin origin;
    bool probe;             /* our own */
    uint64_t built_unix_ns; /* at the latest */
};

struct function {
    const char *name;
    const char *label;                    /* the name, told from its namesakes; see code_label */
    const struct symbol_function *symbol; /* NULL for a call, and the stand-ins below */
    uint32_t module;
    bool call; /* an MPI function by its C name, which stands for all its symbols and insides */
};

/* A line of a function. */
struct place {
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
    uint32_t function;
};

struct place_traits {
    enum origin origin;
    bool user;
};

/* A call path: its caller's path and one more place. Inlined calls are steps like any other. */
struct path_step {
    uint32_t parent, place;
};

struct path_traits {
    uint32_t user_path; /* the longest prefix that ends in the user's code, or PATH_ROOT */
    uint32_t folded;    /* the same path with MPI's insides folded into the call */
    uint32_t call;      /* of a folded path: its outermost function that is a call, or 0 */
    uint32_t bookmark;  /* scratch space for tagged_list_fill */
    enum origin start;  /* of the outermost place outside libc */
    bool cut;           /* some frames are unknown */
    bool in_mpi, in_static_mpi, in_openmp;
    bool runtime_only; /* nothing but libc and the OpenMP runtime */
};

/* Stand-ins for what is no function. Each is the index of a function, a place and a path. */
enum {
    PATH_ROOT,
    PATH_UNKNOWN,
    PATH_KERNEL,
    PATH_BLOCKED,
    PATH_RUNQUEUE,
    PATH_UNSAMPLED,
    PATH_IDLE, /* from here on they are OpenMP's */
    PATH_RUNTIME,
    PATH_BARRIER,
    PATH_LOCK,
    PATH_STAND_IN_COUNT,
};

struct site_key {
    uint64_t module, address;
};

#define NO_SITE UINT32_MAX

/* A stretch of `site_places`, outermost first. */
struct site {
    uint32_t first, count;
    uint32_t twin; /* the first site that has the same places */
};

/* Some places: those of an earlier chain, plus 1 or 0 for none, and one more. */
struct chain_key {
    uint32_t outer, place;
};

/* Modules and functions are keyed by the symbolizer's addresses for them. */
DEFINE_MAP(code_modules, const void *, struct module);
DEFINE_MAP(code_functions, const void *, struct function);
DEFINE_MAP(code_places, struct place, struct place_traits);
DEFINE_MAP(code_paths, struct path_step, struct path_traits);
DEFINE_MAP(code_sites, struct site_key, struct site);
DEFINE_MAP(code_chains, struct chain_key, uint32_t); /* the first site with just those, plus 1 */

struct code {
    const struct text_vector *user_code;
    struct symbolizer *symbolizer;
    struct disassembler *disassembler;
    struct code_modules modules;
    struct code_functions functions;
    struct code_places places;
    struct code_paths paths;
    struct code_sites sites;
    struct code_chains chains;
    struct u32_vector site_places;
    struct text_pool texts;
    bool shared_mpi;     /* see origin_of_function */
    bool by_address;     /* costs keep their own nodes, and are not merged by path */
    uint32_t mpi_module; /* the one that calls are said to lie in, plus 1; or 0 */
    size_t labelled;     /* functions, when code_label last ran */
};

/* Both arguments must outlive the code. Call code_deinit after a failure too. */
MUST_USE struct error *code_init(struct code *code, const char *archive,
                                 const struct text_vector *user_code);
void code_deinit(struct code *code);

/* Before any of a rank's frames are added. */
void code_note_libraries(struct code *code, const struct rank *rank);

/* These give an index in `modules` for one in the rank's, and in `sites` for an address. */
MUST_USE struct error *code_add_module(struct code *code, const struct rank *rank, uint32_t local,
                                       uint32_t *index);
MUST_USE struct error *code_add_site(struct code *code, uint32_t module, uint64_t address,
                                     uint32_t *index);

/* An index in `functions`, also for one that no frame lies in. */
MUST_USE struct error *code_add_function(struct code *code, uint32_t module,
                                         const struct symbol_function *symbol, uint32_t *index);

/* Does code_enter with each of a site's places. */
MUST_USE struct error *code_enter_site(struct code *code, uint32_t index, uint32_t *path);

/* The path of one frame alone: its function, then the calls inlined there. The frame need not be on
 * any node. `site` can be NULL; it gets the index in `sites`, or NO_SITE for the unknown frame. */
MUST_USE struct error *code_frame_path(struct code *code, const struct rank *rank, uint32_t frame,
                                       uint32_t *path, uint32_t *site);

/* Lengthens a path by a place. The second is for paths that are folded already. */
MUST_USE struct error *code_extend(struct code *code, uint32_t place, uint32_t *path);
MUST_USE struct error *code_append(struct code *code, uint32_t place, uint32_t *path);

/* The same for a place on a stack, which can also leave the path as it is, or replace its end. */
MUST_USE struct error *code_enter(struct code *code, uint32_t place, uint32_t *path);

/* Works out `folded` for a path whose caller has it. */
MUST_USE struct error *code_fold(struct code *code, uint32_t path, uint32_t *folded);

/* The function that stands for an MPI call, by its C name. */
MUST_USE struct error *code_call(struct code *code, const char *name, uint32_t *function);

/* Brings modules' names and functions' labels up to date. They live as long as the code. */
MUST_USE struct error *code_label(struct code *code);

/* What these return moves when a rank is added. */
static inline const struct function *code_function(const struct code *code, uint32_t function)
{
    return &code->functions.items[function].value;
}

/* NULL for a stand-in. */
static inline const struct module *code_module(const struct code *code, uint32_t function)
{
    const struct function *found = code_function(code, function);
    if (found->call && code->mpi_module)
        return &code->modules.items[code->mpi_module - 1].value;
    return found->symbol ? &code->modules.items[found->module].value : NULL;
}

static inline const struct path_traits *code_traits(const struct code *code, uint32_t path)
{
    return &code->paths.items[path].value;
}

static inline uint32_t code_caller(const struct code *code, uint32_t path)
{
    return code->paths.items[path].key.parent;
}

/* Where the path ends. */
static inline const struct place *code_place(const struct code *code, uint32_t path)
{
    return &code->places.items[code->paths.items[path].key.place].key;
}

static inline const struct function *code_path_function(const struct code *code, uint32_t path)
{
    return code_function(code, code_place(code, path)->function);
}

static inline bool code_in_runtime(const struct code *code, uint32_t path)
{
    return code->paths.items[path].key.place == PATH_RUNTIME;
}

/* The function of the MPI call that the path is in, or 0. */
static inline uint32_t code_call_of(const struct code *code, uint32_t path)
{
    return code_traits(code, code_traits(code, path)->folded)->call;
}

/* The step of a frame's path that names it: the user's innermost line, or else its function. */
static inline uint32_t code_site_step(const struct code *code, uint32_t path)
{
    if (code_traits(code, path)->user_path != PATH_ROOT)
        return code_traits(code, path)->user_path;
    while (code_caller(code, path) != PATH_ROOT)
        path = code_caller(code, path);
    return path;
}

#endif
