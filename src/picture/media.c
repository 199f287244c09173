#include "picture/media.h"

#include "picture/media_way.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

static const char MODULE_NAME[] = "media.so";

// The folder of the program or library that this code is in.
static char *own_folder(void)
{
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(MODULE_NAME, &info, (void **)&object, RTLD_DL_LINKMAP);
    g_autofree char *file = realpath(*object->l_name ? object->l_name : "/proc/self/exe", NULL);
    return g_path_get_dirname(file ? file : ".");
}

char *media_path(const char *name)
{
    // From an installed program and library, and from those in the build tree. None depends on the
    // prefix, so a tree can be moved.
    static const char *const WAYS[] = {MEDIA_FROM_BINDIR, "hyb", "../media", "media"};
    g_autofree char *folder = own_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(WAYS); i++) {
        g_autofree char *module = g_build_filename(folder, WAYS[i], MODULE_NAME, NULL);
        if (g_file_test(module, G_FILE_TEST_EXISTS)) {
            return g_build_filename(folder, WAYS[i], name, NULL);
        }
    }
    return g_build_filename(folder, WAYS[0], name, NULL);
}

const Media *media_load(Diagnostics *diagnostics)
{
    g_autofree char *path = media_path(MODULE_NAME);
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const Media *media = module ? dlsym(module, "HYB_MEDIA") : NULL;
    if (!media) {
        diagnostics_error(diagnostics, (Span){0}, "cannot load the module for pictures: %s",
                          dlerror());
    }
    return media;
}
