#include "unwind/aarch64_code.h"

#define BTI_C 0xd503245f

uint32_t a64_read(struct a64_reader *reader, uint64_t address)
{
    if ((address - reader->start) / 4 >= reader->count) {
        const struct code_range *segment = code_segment(reader->code, address);
        if (!segment)
            return 0;
        /* Callers also look a little way back. */
        reader->start = address - MIN(address - segment->start, 64) / 4 * 4;
        reader->count = MIN(COUNT_OF(reader->words), (segment->end - reader->start) / 4);
        if (!code_read(reader->code, reader->start, reader->words, reader->count * 4))
            reader->count = 0;
    }
    size_t index = (address - reader->start) / 4;
    return index < reader->count ? reader->words[index] : 0;
}

enum a64_flow a64_flow_of(uint32_t word, int64_t *distance)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        *distance = 4 * (int64_t)a64_signed_bits(word, 0, 26);
        return word >> 31 ? A64_CALL : A64_JUMP;
    }
    if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* b.cond, cbz, cbnz */
        *distance = 4 * (int64_t)a64_signed_bits(word, 5, 19);
        return A64_JUMP_IF;
    }
    if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
        *distance = 4 * (int64_t)a64_signed_bits(word, 5, 14);
        return A64_JUMP_IF;
    }
    /* Each of these also with a key: braa, blraaz, retab and so on. */
    switch (word & 0xfefff000) {
    case 0xd61f0000:
        return A64_JUMP_BY_REGISTER;
    case 0xd63f0000:
        return A64_CALL_BY_REGISTER;
    case 0xd65f0000:
        return A64_RETURN;
    default: /* udf, brk */
        return word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000 ? A64_TRAP : A64_NEXT;
    }
}

/* Only linkers begin a jump's target by loading x16, which the ABI keeps for them. */
enum a64_stub a64_stub_at(struct a64_reader *reader, uint64_t address, uint64_t *target)
{
    if (a64_read(reader, address) == BTI_C)
        address += 4;
    const uint32_t first = a64_read(reader, address), second = a64_read(reader, address + 4);
    if ((first & 0xff00001f) == 0x58000010) /* ldr x16, literal */
        return A64_STUB_UNKNOWN;
    if ((first & 0x9f00001f) != 0x90000010) /* adrp x16 */
        return A64_NO_STUB;
    int64_t pages = 4 * (int64_t)a64_signed_bits(first, 5, 19) + a64_bits(first, 29, 2);
    *target = (address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096);
    if ((second & 0xffc003ff) == 0xf9400211) { /* ldr x17, [x16, #n] */
        *target += 8 * (uint64_t)a64_bits(second, 10, 12);
        return A64_STUB_THROUGH;
    }
    *target += a64_bits(second, 10, 12);
    /* add x16, x16, #n; br x16 */
    return (second & 0xffc003ff) == 0x91000210 && a64_read(reader, address + 8) == 0xd61f0200
               ? A64_STUB_TO
               : A64_NO_STUB;
}
