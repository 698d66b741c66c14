/* Reads a file of any size from start to end, gzipped or not. UTF-16 with a byte order mark comes out as
 * UTF-8. */
#ifndef EBBTIDE_BASE_INPUT_H
#define EBBTIDE_BASE_INPUT_H

#include "base/error.h"

#include <stddef.h>

struct input;

/* "-" is standard input. `path` must outlive the input. Fails with ERROR_INPUT, naming the path. */
struct input *input_open(const char *path, struct error *error);
/* What messages call it. */
const char *input_name(const struct input *input);

/* Gives less than `size` only at the end, or on a fault. */
size_t input_read(struct input *input, char *buffer, size_t size);

/* Fails with ERROR_INPUT if a read did, as when gzip or UTF-16 is damaged or cut short. */
bool input_close(struct input *input, struct error *error);

#endif
