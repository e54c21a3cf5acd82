#include "format/heap_chunk.h"

void encode_heap(const struct rank *rank, struct buffer *out)
{
    (void)rank, (void)out;
}

struct error *decode_heap(struct cursor *in, struct rank *rank)
{
    (void)in, (void)rank;
    return NULL;
}
