/* Keeps the instructions of the hottest functions, with the names and lines of each. */
#include "base/scope.h"
#include "packer/packer.h"
#include "profile/origin.h"

/* Of machine code. Its instructions and their lines take about as much again when packed. */
#define MOST_BYTES (MIB / 2)

static int by_falling_heat(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;
    return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->address, b->address);
}

/* Reports look for no loops in these. */
static bool is_runtime(const struct symbol_module *module)
{
    enum origin origin = origin_of_module(module->name);
    return origin_is_probe(module->name) || origin == ORIGIN_MPI || origin == ORIGIN_OPENMP;
}

static struct error *choose(struct packer *packer, struct hot_spots *spots)
{
    size_t kept = 0, all = 0, bytes;
    hot_spots_sort(spots, by_falling_heat);
    vector_for_each (spot, spots) {
        if (all >= MOST_BYTES)
            break;
        if (is_runtime(spot->module))
            continue;
        TRY(disassembler_request(packer->disassembler, spot->module, spot->address, &bytes));
        all += bytes;
        if (bytes)
            spots->items[kept++] = *spot;
    }
    spots->count = kept;
    return NULL;
}

struct error *packer_add_code(struct packer *packer, struct hot_spots *spots)
{
    struct pack_tables *tables = &packer->writer.tables;
    TRY(choose(packer, spots));
    vector_for_each (spot, spots) {
        const struct routine *routine;
        const char *problem;
        TRY(packer_pulse(packer));
        TRY(disassembler_find(packer->disassembler, spot->module, spot->address, &routine,
                              &problem));
        if (!routine) {
            packer->code_problem = packer->code_problem ? packer->code_problem : problem;
            continue;
        }
        TRY(listings_add(&tables->listings, routine->listing));
        vector_for_each (instruction, &routine->listing->instructions)
            TRY(symbolizer_explain(packer->symbolizer, spot->module, instruction->address,
                                   &tables->glossary));
    }
    return NULL;
}
