#include "symbols/paths.h"

#include "base/text.h"

static void tidy(char *path)
{
    char *root = path + (path[0] == '/');
    char *out = root;
    size_t depth = 0; /* parts that a ".." can take back */
    for (const char *part = root; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        bool here = length == 1 && part[0] == '.';
        bool up = length == 2 && text_starts_with(part, "..");
        if (up && depth) {
            char *slash = memrchr(root, '/', (size_t)(out - root));
            out = slash ? slash : root;
            depth--;
        } else if (!here && !(up && root != path)) {
            if (out != root)
                *out++ = '/';
            memmove(out, part, length);
            out += length;
            depth += !up;
        }
        part += length;
    }
    *out = '\0';
}

struct error *source_path_set(char **path, const char *folder, const char *file)
{
    /* -fdebug-prefix-map makes folders relative, and libdw has already put it before some files. */
    bool whole = file[0] == '/' || !folder || !folder[0] ||
                 (text_starts_with(file, folder) && file[strlen(folder)] == '/');
    TRY(whole ? text_set(path, "%s", file) : text_set(path, "%s/%s", folder, file));
    tidy(*path);
    return NULL;
}
