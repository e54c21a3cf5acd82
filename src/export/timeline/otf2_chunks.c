/* Memory for the library's buffers. It clears a whole chunk for each location, however few its
 * events, so fresh pages for every one would take most of an export's time. */
#include "export/timeline/otf2_archive.h"

/* Of one buffer. When it is refused more, the library writes it out. */
#define MOST_BYTES (16 * MIB)

struct otf2_chunk {
    struct otf2_chunk *next;
    uint64_t size, total; /* the total includes those that follow */
    max_align_t bytes[];
};

static void *allocate(void *data, OTF2_FileType type, OTF2_LocationRef location, void **buffer,
                      uint64_t size)
{
    (void)type, (void)location;
    struct otf2_chunk *used = *buffer, **spare = &((struct archive *)data)->spare_chunks;
    if (used && used->total >= MOST_BYTES)
        return NULL;
    while (*spare && (*spare)->size != size)
        spare = &(*spare)->next;
    struct otf2_chunk *chunk = *spare;
    if (chunk)
        *spare = chunk->next;
    else if (!(chunk = malloc(sizeof *chunk + size)))
        return NULL;
    chunk->next = used;
    chunk->size = size;
    chunk->total = size + (used ? used->total : 0);
    *buffer = chunk;
    return chunk->bytes;
}

static void free_all(void *data, OTF2_FileType type, OTF2_LocationRef location, void **buffer,
                     bool is_final)
{
    (void)type, (void)location, (void)is_final;
    struct archive *archive = data;
    for (struct otf2_chunk *chunk; (chunk = *buffer);) {
        *buffer = chunk->next;
        chunk->next = archive->spare_chunks;
        archive->spare_chunks = chunk;
    }
}

const OTF2_MemoryCallbacks archive_memory = {allocate, free_all};

void archive_free_chunks(struct archive *archive)
{
    for (struct otf2_chunk *chunk; (chunk = archive->spare_chunks);) {
        archive->spare_chunks = chunk->next;
        free(chunk);
    }
}
