#include "observe/usage.h"

#include "base/file.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/times.h>
#include <unistd.h>

static double processor_seconds(void) {
    struct tms ticks;
    times(&ticks);
    return (double)(ticks.tms_utime + ticks.tms_stime + ticks.tms_cutime + ticks.tms_cstime) /
           (double)sysconf(_SC_CLK_TCK);
}

static double resident_bytes(void) {
    char *sizes = file_read("/proc/self/statm", NULL, &(struct error){0});
    double pages = sizes ? strtod(sizes + strcspn(sizes, " "), NULL) : 0;
    free(sizes);
    return pages * (double)sysconf(_SC_PAGESIZE);
}

static double open_files(void) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return 0;
    double count = -1; /* the folder's own */
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

struct usage usage_now(void) {
    return (struct usage){processor_seconds(), resident_bytes(), open_files()};
}
