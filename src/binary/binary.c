#include "binary/binary.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/text.h"

void binary_id(Elf *elf, const struct stat *status, char id[BINARY_ID_SIZE])
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size <= 0) {
        snprintf(id, BINARY_ID_SIZE, "%" PRIx64 "-%" PRIx64, (uint64_t)status->st_size,
                 (uint64_t)status->st_mtim.tv_sec * SECOND + (uint64_t)status->st_mtim.tv_nsec);
        return;
    }
    for (ssize_t i = 0; i < MIN(size, BINARY_ID_SIZE / 2); i++)
        snprintf(id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

struct function_starts function_starts_of(Elf *elf)
{
    size_t file_size;
    const char *file = elf_rawfile(elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        struct cursor whole = cursor_over(file, file_size);
        cursor_take(&whole, segment.p_offset);
        struct cursor in = cursor_take(&whole, segment.p_filesz);

        /* Every linker writes these encodings. */
        static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                        DW_EH_PE_datarel | DW_EH_PE_sdata4};
        struct cursor header = cursor_take(&in, sizeof usual + 4);
        uint64_t count = cursor_u32(&in);
        struct cursor table = cursor_take(&in, count * 8);
        if (!in.failed && !memcmp(header.at, usual, sizeof usual))
            return (struct function_starts){table.at, count, segment.p_vaddr};
    }
    return (struct function_starts){0};
}

static uint64_t start_at(const struct function_starts *starts, size_t index)
{
    struct cursor entry = cursor_over(starts->table + index * 8, 8);
    return starts->base + (uint64_t)(int64_t)(int32_t)cursor_u32(&entry);
}

static size_t count_up_to(const struct function_starts *starts, uint64_t address)
{
    size_t low = 0;
    for (size_t high = starts->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (start_at(starts, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t function_starts_find(const struct function_starts *starts, uint64_t address)
{
    size_t count = count_up_to(starts, address);
    return count ? start_at(starts, count - 1) : 0;
}

uint64_t function_starts_next(const struct function_starts *starts, uint64_t address)
{
    size_t count = count_up_to(starts, address);
    return count < starts->count ? start_at(starts, count) : UINT64_MAX;
}

bool binary_path_is_system(const char *path)
{
    static const char *const prefixes[] = {"/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/",
                                           "/sbin/",    "/lib/",      "/lib64/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(path, prefixes[i]))
            return true;
    return false;
}
