#include "machine/disassembler.h"

#include <elf.h>

#include "base/scope.h"
#include "machine/objdump.h"
#include "machine/switches.h"

/* Bounds objdump's output, which is held in memory. One piece can be larger. */
#define MOST_BYTES_IN_A_RUN MIB

struct piece {
    struct symbol_module *module;
    const uint8_t *bytes;
    struct listing own;
    const struct listing *listing; /* `own` or a given one; NULL until it is complete */
    struct routine routine;        /* made on first use */
    const char *problem;
};

struct piece_key {
    const struct symbol_module *module;
    uint64_t start;
};

DEFINE_MAP(piece_map, struct piece_key, struct piece *);

struct disassembler {
    struct symbolizer *symbolizer;
    const struct listings *given; /* or NULL */
    const struct listing *last_given;
    struct piece_map pieces;
    size_t settled; /* the first so many have a listing or a problem */
    char *programs[ARCHITECTURE_COUNT];
    const char *failures[ARCHITECTURE_COUNT]; /* an objdump that has failed is not run again */
    struct text_pool texts;
    struct text_vector consulted;
};

struct error *disassembler_create(struct symbolizer *symbolizer, struct disassembler **disassembler)
{
    if (!(*disassembler = calloc(1, sizeof **disassembler)))
        return error_no_memory();
    (*disassembler)->symbolizer = symbolizer;
    return NULL;
}

void disassembler_destroy(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    vector_for_each (entry, &disassembler->pieces) {
        routine_deinit(&entry->value->routine);
        listing_deinit(&entry->value->own);
        free(entry->value);
    }
    piece_map_deinit(&disassembler->pieces);
    for (int i = 0; i < ARCHITECTURE_COUNT; i++)
        free(disassembler->programs[i]);
    text_pool_deinit(&disassembler->texts);
    text_list_deinit(&disassembler->consulted);
    free(disassembler);
}

void disassembler_use_listings(struct disassembler *disassembler, const struct listings *listings)
{
    disassembler->given = listings;
}

const struct text_vector *disassembler_consulted(const struct disassembler *disassembler)
{
    return &disassembler->consulted;
}

static bool holds(const struct listing *listing, const struct symbol_module *module,
                  uint64_t address)
{
    return listing && listing->start <= address && address < listing->end &&
           !strcmp(listing->id, symbol_module_id(module)) && !strcmp(listing->path, module->path);
}

/* These two describe the piece at an address, or say what is wrong with the module. */
static const char *locate_given(struct disassembler *disassembler, uint64_t address,
                                struct piece *piece)
{
    const struct listing_map *given = &disassembler->given->pieces;
    if (!given->count)
        return "has code that the packed file lacks, since it holds none: report on the "
               "profile's folder, or pack it again without --no-code";
    for (size_t i = 0; !holds(disassembler->last_given, piece->module, address); i++) {
        if (i == given->count)
            return "has code that the packed file lacks, since it holds only the hottest: "
                   "report on the profile's folder";
        disassembler->last_given = &given->items[i].value;
    }
    piece->listing = disassembler->last_given;
    piece->own = (struct listing){.start = piece->listing->start, .end = piece->listing->end};
    return NULL;
}

static const char *locate_in_file(const struct symbol_piece *found, struct piece *piece)
{
    if (!found->bytes)
        return "has no machine code to read, since it was made at run time or the build that ran "
               "is gone: report on a machine that has that build";
    if (found->machine != EM_X86_64 && found->machine != EM_AARCH64)
        return "is neither x86-64 nor aarch64 code";
    if (found->end - found->start > LISTING_MOST_BYTES)
        return "has a function of over 4 MiB, which is too long to disassemble";
    piece->bytes = found->bytes;
    piece->own = (struct listing){
        .path = piece->module->path,
        .id = symbol_module_id(piece->module),
        .architecture = found->machine == EM_AARCH64 ? ARCHITECTURE_AARCH64 : ARCHITECTURE_X86_64,
        .start = found->start,
        .end = found->end,
    };
    return NULL;
}

static struct error *add_piece(struct disassembler *disassembler, struct symbol_module *module,
                               uint64_t address, size_t *index, size_t *bytes)
{
    struct piece located = {.module = module};
    struct symbol_piece found = {0};
    if (!disassembler->given)
        TRY(symbolizer_piece(disassembler->symbolizer, module, address, &found));
    const char *fault = disassembler->given ? locate_given(disassembler, address, &located)
                                            : locate_in_file(&found, &located);
    /* All that has one fault shares a piece. */
    struct piece_key key = {module, fault ? ~(uint64_t)(uintptr_t)fault : located.own.start};
    struct piece_map_entry *entry = piece_map_find(&disassembler->pieces, key);
    *bytes = entry ? 0 : located.own.end - located.own.start;
    if (!entry) {
        AUTO_FREE char *problem = NULL;
        AUTO_FREE struct piece *made = malloc(sizeof *made);
        if (!made)
            return error_no_memory();
        if (fault) {
            TRY(text_set(&problem, "%s %s", module->name, fault));
            TRY(text_pool_intern(&disassembler->texts, problem, &located.problem));
        }
        *made = located;
        TRY(piece_map_insert(&disassembler->pieces, key, &entry));
        entry->value = TAKE(made);
    }
    *index = (size_t)(entry - disassembler->pieces.items);
    return NULL;
}

struct error *disassembler_request(struct disassembler *disassembler, struct symbol_module *module,
                                   uint64_t address, size_t *bytes)
{
    return add_piece(disassembler, module, address, &(size_t){0}, bytes ? bytes : &(size_t){0});
}

/* Adds what only the module can tell. */
static struct error *complete(struct disassembler *disassembler, struct piece *piece)
{
    struct listing *listing = &piece->own;
    for (uint32_t i = 0; i < listing->instructions.count; i++) {
        struct instruction *instruction = &listing->instructions.items[i];
        struct operation operation = operation_of(listing->architecture, instruction);
        bool leaves = operation.target < listing->start || operation.target >= listing->end;
        if (operation.flow == FLOW_INDIRECT)
            TRY(switch_follow(listing, piece->module, i));
        else if (operation.target && (leaves || operation.flow == FLOW_CALL))
            TRY(symbolizer_name_code(disassembler->symbolizer, piece->module, operation.target,
                                     &instruction->callee));
    }
    piece->listing = listing;
    return NULL;
}

static struct error *run_objdump(struct disassembler *disassembler, enum architecture architecture,
                                 const struct jobs *jobs)
{
    char **program = &disassembler->programs[architecture];
    if (!*program)
        TRY(objdump_find(architecture, &disassembler->consulted, program));
    return objdump_run(*program, jobs, &disassembler->texts);
}

static bool is_waiting(const struct piece *piece)
{
    return !piece->listing && !piece->problem;
}

/* One run, for the next pieces that are of one architecture. */
static struct error *settle_some(struct disassembler *disassembler)
{
    const struct piece_map *pieces = &disassembler->pieces;
    AUTO(jobs) struct jobs jobs = {0};
    enum architecture architecture = 0;
    size_t end = disassembler->settled;
    for (size_t bytes = 0;
         end < pieces->count && bytes < MOST_BYTES_IN_A_RUN && jobs.count < OBJDUMP_MOST_JOBS;
         end++) {
        struct piece *piece = pieces->items[end].value;
        if (!is_waiting(piece))
            continue;
        if (jobs.count && piece->own.architecture != architecture)
            break;
        architecture = piece->own.architecture;
        bytes += piece->own.end - piece->own.start;
        TRY(jobs_push(&jobs, (struct job){&piece->own, piece->bytes}));
    }
    const char **failure = &disassembler->failures[architecture];
    if (!*failure) {
        AUTO_ERROR struct error *error = run_objdump(disassembler, architecture, &jobs);
        if (error)
            TRY(text_pool_intern(&disassembler->texts, error->message, failure));
    }
    for (; disassembler->settled < end; disassembler->settled++) {
        struct piece *piece = pieces->items[disassembler->settled].value;
        if (is_waiting(piece) && !(piece->problem = *failure))
            TRY(complete(disassembler, piece));
    }
    return NULL;
}

struct error *disassembler_find(struct disassembler *disassembler, struct symbol_module *module,
                                uint64_t address, const struct routine **routine,
                                const char **problem)
{
    size_t index = 0;
    TRY(add_piece(disassembler, module, address, &index, &(size_t){0}));
    struct piece *piece = disassembler->pieces.items[index].value;
    while (is_waiting(piece))
        TRY(settle_some(disassembler));
    if (piece->listing && !piece->routine.listing)
        TRY(routine_init(&piece->routine, piece->listing));
    *routine = piece->listing ? &piece->routine : NULL;
    if (problem)
        *problem = piece->problem;
    return NULL;
}
