/* cJSON's tree of one text, which lives only until it has become values. Private to base/json.c. */
#ifndef EBBTIDE_BASE_JSON_TREE_H
#define EBBTIDE_BASE_JSON_TREE_H

#include <cJSON.h>

/* A copy without the escapes that cJSON misreads, of the same length, or NULL if the text has none. */
char *json_tree_mend(const char *text, size_t length);

/* The value that starts at `*at` in mended text without a NUL, or NULL if there is none. `*at` moves to where
 * the reading ended. Free each tree before the next. */
cJSON *json_tree_parse(const char *text, size_t length, size_t *at);
void json_tree_free(cJSON *tree);

#endif
