/* The files of lua/, rules/, config/ and page/, which the build compiles in. */
#ifndef EBBTIDE_BASE_EMBEDDED_H
#define EBBTIDE_BASE_EMBEDDED_H

struct embedded_file {
    const char *path; /* such as "rules/evict/NAME.lua" */
    const char *text;
};

/* Sorted by path, and ended by a NULL path. */
extern const struct embedded_file embedded_files[];

/* NULL if there is no such file. */
const char *embedded_text(const char *path);

#endif
