/* --export otf2: the archive's life, and the library's errors. */
#include <errno.h>
#include <limits.h>

#include "base/draft.h"
#include "base/scope.h"
#include "export/timeline/otf2_archive.h"

#define NAME "traces"

/* The library gathers smaller chunks in a buffer of this size. If writing that out fails, it frees
 * the buffer, uses it again and crashes. So a file either stays smaller, or has chunks this big. */
#define FILE_BUFFER_SIZE (4 * MIB)

static OTF2_ErrorCode note_failure(void *data, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode code, const char *format,
                                   va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    struct archive *archive = data;
    if (code > OTF2_SUCCESS && !archive->failure) {
        archive->failure = code;
        /* These codes stand for values of errno. */
        archive->failure_errno = code > OTF2_ERROR_INVALID && code <= OTF2_ERROR_EXDEV ? errno : 0;
    }
    return code;
}

struct error *archive_check(struct archive *archive, OTF2_ErrorCode code)
{
    code = archive->failure ? archive->failure : code;
    if (code == OTF2_SUCCESS)
        return NULL;
    errno = archive->failure_errno;
    if (errno)
        return error_cannot_write(archive->path);
    return error_new("cannot write %s: libotf2 says: %s", archive->path,
                     OTF2_Error_GetDescription(code));
}

static OTF2_FlushType flush_unless_failed(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                          void *caller, bool is_final)
{
    (void)type, (void)location, (void)caller, (void)is_final;
    return ((struct archive *)data)->failure ? OTF2_NO_FLUSH : OTF2_FLUSH;
}

static struct error *list_locations(struct archive *archive)
{
    const struct stage *stage = archive->stage;
    for (uint32_t seat = 0; seat < stage->ranks.count; seat++) {
        const struct trace_rank *rank = &stage->trace->ranks.items[stage->ranks.items[seat]];
        for (uint32_t thread = 0; thread < rank->threads.count; thread++)
            if (stage_shows_thread(stage, rank, thread))
                TRY(otf2_locations_push(&archive->locations,
                                        (struct otf2_location){seat, thread, 0}));
    }
    return NULL;
}

/* Small where it can be, since a reader holds a chunk of each location. */
static uint64_t event_chunk_size(const struct stage *stage)
{
    enum {
        MOST_BYTES_EACH = 128
    };
    vector_for_each (index, &stage->ranks) {
        const struct trace_rank *rank = &stage->trace->ranks.items[*index];
        vector_for_each (thread, &rank->threads) {
            const struct traced_thread *events = &thread->events;
            size_t count = events->calls.count + events->regions.count + events->waits.count +
                           events->samples.count + rank->operations.count;
            if (count * MOST_BYTES_EACH > FILE_BUFFER_SIZE / 2)
                return FILE_BUFFER_SIZE;
        }
    }
    return OTF2_CHUNK_SIZE_MIN;
}

static struct error *fill(struct archive *archive, const char *folder)
{
    /* With no callback after a flush, the library adds no event for it. */
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = flush_unless_failed};
    TRY(list_locations(archive));
    /* One chunk of definitions must hold a group of all locations. */
    const uint64_t chunk = roundup(10 * archive->locations.count + KIB, FILE_BUFFER_SIZE);
    if (chunk > OTF2_CHUNK_SIZE_MAX)
        return error_new("OTF2 cannot hold %zu threads; select some with --rank or --thread",
                         archive->locations.count);
    archive->attributes = OTF2_AttributeList_New();
    if (!archive->attributes)
        return error_no_memory();
    archive->otf2 =
        OTF2_Archive_Open(folder, NAME, OTF2_FILEMODE_WRITE, event_chunk_size(archive->stage),
                          chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    TRY_OTF2(archive, archive->otf2 ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
    TRY_OTF2(archive, OTF2_Archive_SetFlushCallbacks(archive->otf2, &flush, archive));
    TRY_OTF2(archive, OTF2_Archive_SetMemoryCallbacks(archive->otf2, &archive_memory, archive));
    TRY_OTF2(archive, OTF2_Archive_SetSerialCollectiveCallbacks(archive->otf2));
    TRY_OTF2(archive, OTF2_Archive_SetCreator(archive->otf2, EXPORT_CREATOR));
    TRY(archive_write_events(archive));
    TRY(archive_write_definitions(archive));
    return archive_check(archive, OTF2_Archive_Close(TAKE(archive->otf2)));
}

static void archive_deinit(struct archive *archive)
{
    if (archive->otf2)
        OTF2_Archive_Close(archive->otf2);
    archive_free_chunks(archive);
    if (archive->attributes)
        OTF2_AttributeList_Delete(archive->attributes);
    otf2_locations_deinit(&archive->locations);
    otf2_regions_deinit(&archive->regions);
    otf2_contexts_deinit(&archive->contexts);
    vector_for_each (group, &archive->groups)
        u32_vector_deinit(&group->value);
    otf2_groups_deinit(&archive->groups);
    otf2_group_ranks_deinit(&archive->group_ranks);
    u32_vector_deinit(&archive->meeting_groups);
    otf2_teams_deinit(&archive->teams);
    u32_vector_deinit(&archive->used_teams);
    u32_vector_deinit(&archive->steps);
    u32_vector_deinit(&archive->other_steps);
}

static struct error *write_otf2(struct export_job *job)
{
    struct stage *stage;
    TRY(stage_open(job, &stage));
    TRY(traffic_warn(stage, &job->profile->quality));
    struct archive archive = {.stage = stage, .path = job->path};
    OTF2_ErrorCallback before = OTF2_Error_RegisterCallback(note_failure, &archive);
    struct error *error = fill(&archive, job->folder);
    archive_deinit(&archive);
    OTF2_Error_RegisterCallback(before, NULL);
    return error;
}

static bool is_location_file(const char *name)
{
    const char *suffix = name + strspn(name, "0123456789");
    return !strcmp(suffix, ".evt") || !strcmp(suffix, ".def");
}

static bool is_archive_entry(const char *name)
{
    return !strcmp(name, NAME) || !strcmp(name, NAME ".otf2") || !strcmp(name, NAME ".def");
}

static bool holds_only(const char *path, bool (*belongs)(const char *name))
{
    AUTO_CLOSEDIR DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            !belongs(entry->d_name))
            return false;
    return folder;
}

static bool recognises(const char *path)
{
    char anchor[PATH_MAX], locations[PATH_MAX];
    return snprintf(anchor, sizeof anchor, "%s/" NAME ".otf2", path) < PATH_MAX &&
           snprintf(locations, sizeof locations, "%s/" NAME, path) < PATH_MAX &&
           export_is_ours(anchor, 2, "OTF2") && holds_only(path, is_archive_entry) &&
           holds_only(locations, is_location_file);
}

const struct exporter otf2_exporter = {
    .name = "otf2",
    .suffix = ".otf2",
    .hint = "open it with: vampir %s/" NAME ".otf2",
    .is_folder = true,
    .wants_trace = true,
    .state_size = sizeof(struct stage),
    .recognises = recognises,
    .add = stage_add,
    .write = write_otf2,
    .deinit = stage_deinit,
};
