/* Sets of small numbers, as arrays of words with a bit for each. The caller knows how many words there are.
 */
#ifndef EBBTIDE_BASE_BITS_H
#define EBBTIDE_BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BITS_PER_WORD = 64
};

/* For the numbers below `count`. */
static inline size_t bits_words(size_t count) {
    return count / BITS_PER_WORD + 1;
}

static inline bool bits_has(const uint64_t *set, size_t number) {
    return set[number / BITS_PER_WORD] >> number % BITS_PER_WORD & 1;
}

static inline void bits_put(uint64_t *set, size_t number, bool member) {
    uint64_t *word = &set[number / BITS_PER_WORD];
    *word = (*word & ~(UINT64_C(1) << number % BITS_PER_WORD)) | (uint64_t)member << number % BITS_PER_WORD;
}

/* The least number in the word at this position, which must not be 0. */
static inline size_t bits_least(size_t position, uint64_t word) {
    return position * BITS_PER_WORD + (size_t)__builtin_ctzll(word);
}

static inline size_t bits_in(uint64_t word) {
    return (size_t)__builtin_popcountll(word);
}

static inline size_t bits_count(const uint64_t *set, size_t words) {
    size_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += bits_in(set[i]);
    return count;
}

/* Runs the next statement for each `number` of a set, in rising order. `word` is an expression for the set's
 * word at the position `at`. Each is read once. Do not `break`. */
#define BITS_EACH(number, words, word)                                                                       \
    for (size_t at = 0, end = (words), number = 0; at < end; at++)                                           \
        for (uint64_t left = (word); left && ((number) = bits_least(at, left), true); left &= left - 1)

#endif
