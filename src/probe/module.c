#include "probe/module.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "probe/lock.h"

static const Elf64_Phdr *find_segment(const struct module *module, uint32_t type)
{
    for (unsigned i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    return NULL;
}

struct module module_describe(const struct dl_phdr_info *info)
{
    struct module module = {
        .base = info->dlpi_addr, .segments = info->dlpi_phdr, .segment_count = info->dlpi_phnum};
    const Elf64_Phdr *dynamic = find_segment(&module, PT_DYNAMIC);
    size_t relative = 0; /* these come first, and name no symbol */
    if (!dynamic)
        return module;
    for (const Elf64_Dyn *tag = (void *)(module.base + dynamic->p_vaddr); tag->d_tag; tag++) {
        /* The loader has added the base, unless the section is read-only. */
        word value = tag->d_un.d_val;
        const void *address = (void *)(module_holds(&module, value) ? value : module.base + value);
        if (tag->d_tag == DT_RELA)
            module.data.list = address;
        else if (tag->d_tag == DT_RELASZ)
            module.data.count = value / sizeof(Elf64_Rela);
        else if (tag->d_tag == DT_RELACOUNT)
            relative = value;
        else if (tag->d_tag == DT_JMPREL)
            module.calls.list = address;
        else if (tag->d_tag == DT_PLTRELSZ)
            module.calls.count = value / sizeof(Elf64_Rela);
        else if (tag->d_tag == DT_SYMTAB)
            module.symbols = address;
        else if (tag->d_tag == DT_STRTAB)
            module.names = address;
        else if (tag->d_tag == DT_GNU_HASH)
            module.gnu_hash = address;
        else if (tag->d_tag == DT_VERSYM)
            module.versions = address;
        else if (tag->d_tag == DT_VERNEED)
            module.needs = address;
        module.has_rpath |= tag->d_tag == DT_RPATH;
        module.has_runpath |= tag->d_tag == DT_RUNPATH;
    }
    if (module.data.list && relative <= module.data.count)
        module.data =
            (struct relocations){module.data.list + relative, module.data.count - relative};
    return module;
}

static const Elf64_Phdr *segment_at(const struct module *module, word offset)
{
    for (unsigned i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool module_holds(const struct module *module, word address)
{
    return segment_at(module, address - module->base);
}

static bool is_in_wrapped_style(const char *name)
{
    if ((*name == 'G' && !strncmp(name, "GOMP_", 5)) ||
        (*name == 'o' && !strncmp(name, "omp_", 4)) ||
        (name[0] == '_' && name[1] == '_' && !strcmp(name, "__kmpc_fork_call")))
        return true;
    name += *name == 'P';
    return (*name == 'M' && !strncmp(name, "MPI_", 4)) ||
           (*name == 'm' && !strncmp(name, "mpi_", 4));
}

bool module_may_import_wrapped(const struct module *module)
{
    /* Imports come before the first symbol that is hashed. With none hashed, that is not said. */
    if (!module->gnu_hash || module->gnu_hash[1] <= 1 || !module->symbols || !module->names)
        return true;
    for (uint32_t i = 1; i < module->gnu_hash[1]; i++)
        if (is_in_wrapped_style(module->names + module->symbols[i].st_name))
            return true;
    return false;
}

bool module_next_slot(const struct module *module, size_t *position, struct slot *slot)
{
    while (module->symbols && module->names &&
           *position < module->data.count + module->calls.count) {
        const size_t at = (*position)++;
        const bool is_call = at >= module->data.count;
        const Elf64_Rela *entry =
            is_call ? &module->calls.list[at - module->data.count] : &module->data.list[at];
        const size_t symbol = ELF64_R_SYM(entry->r_info);
        const char *name = module->names + module->symbols[symbol].st_name;
        if (!is_in_wrapped_style(name) || entry->r_offset % sizeof(word))
            continue;
        const Elf64_Phdr *segment = segment_at(module, entry->r_offset);
        if (!segment || !(segment->p_flags & PF_W))
            continue;
        word *place = (word *)(module->base + entry->r_offset);
        *slot = (struct slot){place, name, symbol, is_call && module_holds(module, *place)};
        return true;
    }
    return false;
}

static const void *linked(const void *entry, size_t offset)
{
    return offset ? (const char *)entry + offset : NULL;
}

const char *module_version(const struct module *module, struct slot slot)
{
    for (const Elf64_Verneed *file = module->needs; file && module->versions;
         file = linked(file, file->vn_next))
        for (const Elf64_Vernaux *version = linked(file, file->vn_aux); version;
             version = linked(version, version->vna_next))
            if (version->vna_other == module->versions[slot.symbol])
                return module->names + version->vna_name;
    return NULL;
}

void module_write(const struct module *module, word *place, word value)
{
    static struct lock lock;
    const word size = getauxval(AT_PAGESZ), page = (word)place & -size;
    const Elf64_Phdr *relro = find_segment(module, PT_GNU_RELRO);
    const word start = relro ? module->base + relro->p_vaddr : 0;
    const bool is_protected =
        relro && page >= (start & -size) && page < ((start + relro->p_memsz) & -size);
    lock_take(&lock);
    if (!is_protected || !mprotect((void *)page, size, PROT_READ | PROT_WRITE)) {
        __atomic_store_n(place, value, __ATOMIC_RELEASE);
        if (is_protected)
            mprotect((void *)page, size, PROT_READ);
    }
    lock_release(&lock);
}
