/*
 *     Disassembly of section .text:
 *
 *     0000000000001130 <.text>:
 *         1130:       lea    0x2ed9(%rip),%rdi        # 0x4010
 */
#include <ctype.h>

#include "machine/objdump.h"

/* Drops the comment and all space but single blanks, in place. */
static char *tidy(char *text, enum architecture architecture)
{
    char *comment = strstr(text, architecture == ARCHITECTURE_AARCH64 ? "//" : "#");
    if (comment)
        *comment = '\0';
    char *out = text;
    for (const char *in = text; *in && *in != '<' && *in != ';'; in++) {
        if (isgraph((unsigned char)*in))
            *out++ = *in;
        else if (out > text && out[-1] != ' ')
            *out++ = ' ';
    }
    out[out > text && out[-1] == ' ' ? -1 : 0] = '\0';
    return text;
}

static struct error *read_line(char *line, struct listing *listing, struct text_pool *texts)
{
    char *rest;
    struct instruction instruction = {.address = strtoull(line, &rest, 16)};
    if (rest == line || rest[0] != ':' || rest[1] != '\t')
        return NULL;
    rest = tidy(rest + 2, listing->architecture);
    /* A piece can end in data, which looks like half an instruction. */
    TRY(text_pool_intern(texts, text_starts_with(rest, "Address 0x") ? "(bad)" : rest,
                         &instruction.text));
    return instructions_push(&listing->instructions, instruction);
}

static bool set_sizes(struct listing *listing)
{
    uint64_t end = listing->end;
    for (size_t i = listing->instructions.count; i-- > 0;) {
        struct instruction *instruction = &listing->instructions.items[i];
        if (instruction->address >= end || end - instruction->address > LONGEST_INSTRUCTION)
            return false;
        instruction->size = (uint32_t)(end - instruction->address);
        end = instruction->address;
    }
    return end == listing->start;
}

struct error *transcript_read(char *output, const struct jobs *jobs, struct text_pool *texts)
{
    size_t sections = 0;
    for (char *line; (line = strsep(&output, "\n"));) {
        if (text_starts_with(line, "Disassembly of section"))
            sections++;
        else if (sections && sections <= jobs->count)
            TRY(read_line(line, jobs->items[sections - 1].listing, texts));
    }
    vector_for_each (job, jobs)
        if (!set_sizes(job->listing))
            return error_new("its output is not in the expected form");
    return NULL;
}
