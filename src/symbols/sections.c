#include "symbols/sections.h"

#include <elfutils/libdw.h>
#include <stdio.h>

const char *section_name(Elf *elf, Elf_Scn *section)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(section, &header))
        return "";
    const char *name = elf_strptr(elf, names, header.sh_name);
    return name ? name : "";
}

Elf_Scn *section_named(Elf *elf, const char *name)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            !strcmp(section_name(elf, section), name))
            return section;
    return NULL;
}

Elf_Scn *section_of_dwarf(Elf *elf, const char *kind)
{
    char name[32];
    snprintf(name, sizeof name, ".debug_%s", kind);
    Elf_Scn *section = section_named(elf, name);
    snprintf(name, sizeof name, ".zdebug_%s", kind);
    return section ? section : section_named(elf, name);
}

struct cursor section_bytes(Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

const char *sections_soname(Elf *elf)
{
    Elf_Scn *section = section_named(elf, ".dynamic");
    GElf_Shdr header;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++)
        if (entry.d_tag == DT_SONAME && gelf_getshdr(section, &header))
            return elf_strptr(elf, header.sh_link, entry.d_un.d_val);
    return NULL;
}

struct error *sections_list_code(Elf *elf, struct ranges *code)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            TRY(ranges_add(code, header.sh_addr, header.sh_addr + header.sh_size,
                           elf_ndxscn(section)));
    ranges_finish(code);
    return NULL;
}

struct error *sections_list_frames(Elf *elf, const struct ranges *code, struct ranges *frames)
{
    Elf_Scn *section = section_named(elf, ".eh_frame");
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !data->d_buf || !gelf_getshdr(section, &header))
        return NULL;
    const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; !dwarf_next_cfi(ident, data, true, at, &next, &entry); at = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        /* Toolchains write a 32-bit distance to the start, and a 32-bit size. Any other encoding,
         * read like this, gives no range within the code. */
        struct cursor in = cursor_over(entry.fde.start, (size_t)(entry.fde.end - entry.fde.start));
        uint64_t start = header.sh_addr + (uint64_t)(in.at - (const uint8_t *)data->d_buf);
        start += (uint64_t)(int64_t)(int32_t)cursor_u32(&in);
        uint64_t end = start + cursor_u32(&in);
        const struct range *holder = ranges_find(code, start);
        if (holder && end <= holder->end)
            TRY(ranges_add(frames, start, end, 0));
    }
    ranges_finish(frames);
    return NULL;
}
