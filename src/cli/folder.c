#include "cli/folder.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool folder_make(const char *path, Diagnostic *diagnostic)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST ||
           diagnose(diagnostic, (SourcePlace){.file = path}, "cannot make this folder: %s",
                    strerror(errno));
}
