#include "format/io_chunk.h"

void encode_io(const struct rank *rank, struct buffer *out)
{
    (void)rank, (void)out;
}

struct error *decode_io(struct cursor *in, struct rank *rank)
{
    (void)in, (void)rank;
    return NULL;
}
