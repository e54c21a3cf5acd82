#include "probe/weak.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "probe/loader.h"

/* The linker's names for the start of this library and the end of its code. */
extern INTERNAL const char __ehdr_start[], _etext[];

struct relocations {
    const Elf64_Rela *list;
    size_t count, relative_count; /* the relative ones come first, and name no symbol */
    const Elf64_Sym *symbols;
    const char *names;
};

static const Elf64_Phdr *find_segment(const struct module *module, uint32_t type)
{
    for (unsigned i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    return NULL;
}

static struct relocations relocations_of(const struct module *module)
{
    struct relocations found = {0};
    const Elf64_Phdr *dynamic = find_segment(module, PT_DYNAMIC);
    if (!dynamic)
        return found;
    for (const Elf64_Dyn *tag = (void *)(module->base + dynamic->p_vaddr); tag->d_tag; tag++) {
        /* The loader has added the base, unless the section is read-only. */
        word value = tag->d_un.d_val;
        const void *address = (void *)(value < module->base ? module->base + value : value);
        if (tag->d_tag == DT_RELA)
            found.list = address;
        else if (tag->d_tag == DT_RELASZ)
            found.count = value / sizeof *found.list;
        else if (tag->d_tag == DT_RELACOUNT)
            found.relative_count = value;
        else if (tag->d_tag == DT_SYMTAB)
            found.symbols = address;
        else if (tag->d_tag == DT_STRTAB)
            found.names = address;
    }
    return found;
}

static bool is_in_data(const struct module *module, word offset)
{
    for (unsigned i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && offset >= segment->p_vaddr &&
            offset + sizeof(word) <= segment->p_vaddr + segment->p_memsz)
            return offset % sizeof(word) == 0;
    }
    return false;
}

static void clear_slot(const struct module *module, word *slot)
{
    word size = getauxval(AT_PAGESZ), page = (word)slot & -size;
    const Elf64_Phdr *relro = find_segment(module, PT_GNU_RELRO);
    word start = relro ? module->base + relro->p_vaddr : 0;
    if (!relro || page < (start & -size) || page >= ((start + relro->p_memsz) & -size)) {
        *slot = 0;
    } else if (mprotect((void *)page, size, PROT_READ | PROT_WRITE) == 0) {
        *slot = 0;
        mprotect((void *)page, size, PROT_READ);
    }
}

static void restore_module(const struct module *module)
{
    struct relocations all = relocations_of(module);
    if (!all.list || !all.symbols || !all.names)
        return;
    for (size_t i = all.relative_count; i < all.count; i++) {
        const Elf64_Sym *symbol = &all.symbols[ELF64_R_SYM(all.list[i].r_info)];
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_WEAK ||
            !is_in_data(module, all.list[i].r_offset))
            continue;
        word *slot = (word *)(module->base + all.list[i].r_offset);
        if (*slot < (word)__ehdr_start || *slot >= (word)_etext)
            continue;
        const char *name = all.names + symbol->st_name;
        if (!dlsym(RTLD_NEXT, name)) {
            dlerror();
            clear_slot(module, slot);
        }
    }
}

void weak_references_restore(void)
{
    struct module module;
    for (unsigned i = 0; loader_module(i, &module); i++)
        restore_module(&module);
}
