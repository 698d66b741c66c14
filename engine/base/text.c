#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 63,
    SHORTEST_WORD = 3,
    MOST_SLIPS = 3,
};

char *text_copy(const char *text) {
    return memory_check(strdup(text));
}

char *text_format_list(const char *format, va_list arguments) {
    char *text = NULL;
    return memory_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void text_add_item(char **list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *item = text_format_list(format, arguments), *earlier = *list;
    va_end(arguments);
    *list = earlier ? text_format("%s, %s", earlier, item) : text_copy(item);
    free(earlier);
    free(item);
}

static ssize_t gather(void *context, const char *bytes, size_t size) {
    struct text_writer *writer = context;
    writer->text = memory_reserve(writer->text, &writer->capacity, writer->length + size + 1, 1);
    memcpy(writer->text + writer->length, bytes, size);
    writer->length += size;
    writer->text[writer->length] = '\0';
    return (ssize_t)size;
}

FILE *text_writer_open(struct text_writer *writer) {
    writer->text = NULL;
    writer->length = writer->capacity = 0;
    writer->out = memory_check(fopencookie(writer, "w", (cookie_io_functions_t){.write = gather}));
    setvbuf(writer->out, writer->buffer, _IOFBF, sizeof writer->buffer);
    return writer->out;
}

char *text_writer_close(struct text_writer *writer) {
    fclose(writer->out);
    return writer->text ? writer->text : text_copy("");
}

bool text_equal(const char *left, const char *right) {
    return left == right || (left && right && strcmp(left, right) == 0);
}

bool text_starts_with(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    return text && strlen(text) >= strlen(suffix) && text_equal(text + strlen(text) - strlen(suffix), suffix);
}

bool text_glob(const char *pattern, const char *text) {
    return fnmatch(pattern, text, 0) == 0;
}

size_t text_character_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4)
        return 0;
    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
    bool overlong = (bytes[0] == 0xE0 && bytes[1] < 0xA0) || (bytes[0] == 0xF0 && bytes[1] < 0x90);
    bool unassignable = (bytes[0] == 0xED && bytes[1] > 0x9F) || (bytes[0] == 0xF4 && bytes[1] > 0x8F);
    return overlong || unassignable ? 0 : length;
}

unsigned text_code_point(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = text_character_length(text);
    unsigned code = length <= 1 ? bytes[0] : bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3FU);
    return code;
}

bool text_steers_the_terminal(unsigned code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0x200E || code == 0x200F || code == 0x061C;
}

char *text_printable(const char *text) {
    char *copy = memory_zeroed(strlen(text) + 1, sizeof "\\x00" - 1), *end = copy;
    while (*text) {
        if (*text >= ' ' && *text <= '~') {
            *end++ = *text++;
            continue;
        }
        size_t length = text_character_length(text);
        unsigned code = text_code_point(text);
        if (length && !text_steers_the_terminal(code))
            end = mempcpy(end, text, length);
        else if (code == '\n' || code == '\t')
            end = stpcpy(end, code == '\n' ? "\\n" : "\\t");
        else
            end += sprintf(end, length > 1 ? "\\u%04x" : "\\x%02x", code);
        text += length ? length : 1;
    }
    return copy;
}

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *left, size_t rows, const char *right, size_t columns) {
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)left[i - 1]) != tolower((unsigned char)right[j - 1]);
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

/* One slip in four letters. In a name of one or two any slip makes another name, and in one of three a
 * slip at the start does: "gpu" is no "cpu". */
static size_t slips_allowed(const char *misspelt, size_t typed, const char *candidate, size_t length) {
    size_t shorter = smaller(typed, length), longer = typed + length - shorter;
    if (shorter < SHORTEST_WORD || (longer == SHORTEST_WORD && strncasecmp(misspelt, candidate, 1) != 0))
        return 0;
    return longer < 8 ? 1 : smaller(longer / 4, MOST_SLIPS);
}

static bool is_word_edge(const char *name, size_t at) {
    const unsigned char *bytes = (const unsigned char *)name;
    return at == 0 || !isalnum(bytes[at]) || !isalnum(bytes[at - 1]) ||
           (isupper(bytes[at]) && !isupper(bytes[at - 1]));
}

/* As "age" is in "max_age", but not in "image". */
static bool has_words(const char *name, const char *words) {
    for (const char *found = strcasestr(name, words); found; found = strcasestr(found + 1, words))
        if (is_word_edge(name, (size_t)(found - name)) &&
            is_word_edge(name, (size_t)(found - name) + strlen(words)))
            return true;
    return false;
}

/* Whether a name was cut short, or a word was left out or added, and what is shared is much of the whole. */
static bool is_part(const char *misspelt, size_t typed, const char *candidate, size_t length) {
    if (smaller(typed, length) < SHORTEST_WORD)
        return false;
    if (typed > length)
        return 2 * length >= typed && has_words(misspelt, candidate);
    return (2 * typed >= length && strncasecmp(candidate, misspelt, typed) == 0) ||
           (3 * typed >= length && has_words(candidate, misspelt));
}

void text_suggest(struct text_suggestion *suggestion, const char *candidate) {
    size_t typed = strlen(suggestion->misspelt), length = strlen(candidate);
    if (typed > LONGEST_NAME || length > LONGEST_NAME)
        return;
    size_t distance = edit_distance(suggestion->misspelt, typed, candidate, length);
    if (distance > slips_allowed(suggestion->misspelt, typed, candidate, length) &&
        !is_part(suggestion->misspelt, typed, candidate, length))
        return;
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}
