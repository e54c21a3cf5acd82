#include "symbols/entries.h"

#include <dwarf.h>

const char *entry_text(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &found));
}

const char *entry_linkage_name(Dwarf_Die *entry)
{
    const char *name = entry_text(entry, DW_AT_linkage_name);
    return name ? name : entry_text(entry, DW_AT_MIPS_linkage_name);
}

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number) ? 0 : number;
}

bool entry_flag(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    bool flag;
    return !dwarf_formflag(dwarf_attr_integrate(entry, attribute, &found), &flag) && flag;
}

const char *entry_symbol(Dwarf_Die *entry)
{
    const char *symbol = entry_linkage_name(entry);
    if (!symbol)
        symbol = entry_text(entry, DW_AT_name);
    return symbol ? symbol : "";
}
