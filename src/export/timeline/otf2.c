/* --export otf2: the archive's life, and the library's errors. */
#include <errno.h>
#include <limits.h>

#include "base/draft.h"
#include "base/scope.h"
#include "export/timeline/otf2_archive.h"

#define NAME "traces"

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
    const struct scene *scene = archive->scene;
    for (uint32_t seat = 0; seat < scene->ranks.count; seat++) {
        const struct trace_rank *rank = &scene->trace->ranks.items[scene->ranks.items[seat]];
        for (uint32_t thread = 0; thread < rank->threads.count; thread++)
            if (scene_shows_thread(scene, rank, thread))
                TRY(otf2_locations_push(&archive->locations,
                                        (struct otf2_location){seat, thread, 0}));
    }
    return NULL;
}

static struct error *fill(struct archive *archive, const char *folder)
{
    /* With no callback after a flush, the library adds no event for it. */
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = flush_unless_failed};
    TRY(list_locations(archive));
    /* A chunk must hold a group of all locations. Readers take one for each, so keep it small. */
    const uint64_t chunk = roundup(10 * archive->locations.count + KIB, OTF2_CHUNK_SIZE_MIN);
    if (chunk > OTF2_CHUNK_SIZE_MAX)
        return error_new("OTF2 cannot hold %zu threads; select some with --rank or --thread",
                         archive->locations.count);
    archive->attributes = OTF2_AttributeList_New();
    if (!archive->attributes)
        return error_no_memory();
    archive->otf2 = OTF2_Archive_Open(folder, NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, chunk,
                                      OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    TRY_OTF2(archive, archive->otf2 ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
    TRY_OTF2(archive, OTF2_Archive_SetFlushCallbacks(archive->otf2, &flush, archive));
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
    struct scene *scene;
    TRY(scene_open(job, &scene));
    struct archive archive = {.scene = scene, .path = job->path};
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
    .hint = "open it with vampir %s/" NAME ".otf2",
    .is_folder = true,
    .wants_trace = true,
    .state_size = sizeof(struct scene),
    .recognises = recognises,
    .add = scene_add,
    .write = write_otf2,
    .deinit = scene_deinit,
};
