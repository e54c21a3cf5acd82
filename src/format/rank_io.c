#include "format/rank_io.h"

void rank_io_deinit(struct rank_io *io)
{
    free(io->detail);
    vector_for_each (file, &io->files)
        free(file->path);
    rank_io_files_deinit(&io->files);
    rank_io_list_deinit(&io->calls);
    *io = (struct rank_io){0};
}

void rank_io_renumber(struct rank_io *io, const uint32_t *nodes)
{
    vector_for_each (calls, &io->calls)
        calls->node = nodes[calls->node];
}
