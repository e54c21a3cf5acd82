#include "format/rank_io.h"

void rank_io_deinit(struct rank_io *io)
{
    (void)io;
}

void rank_io_renumber(struct rank_io *io, const uint32_t *nodes)
{
    (void)io, (void)nodes;
}
