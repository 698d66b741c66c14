#include "base/units.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    DIGIT_LIMIT = 100,
    DIGITS_OF_EXBI = 19,
    EXPONENT_LIMIT = 1000,
    /* So many digits, with one of the first so many suffixes, cannot overflow. */
    USUAL_DIGITS = 6,
    USUAL_SUFFIXES = 4,
};

/* The digits, least significant first, times ten to the exponent. Doubles would round 0.1 up to 101m. */
struct decimal {
    unsigned char digits[DIGIT_LIMIT + DIGITS_OF_EXBI];
    int count, exponent;
};

static const struct {
    const char *text;
    int tens, kibis;
} suffixes[] = {
    {"", 0, 0},   {"m", -3, 0}, {"Mi", 0, 2}, {"Gi", 0, 3}, {"Ki", 0, 1}, {"Ti", 0, 4},
    {"Pi", 0, 5}, {"Ei", 0, 6}, {"n", -9, 0}, {"u", -6, 0}, {"k", 3, 0},  {"M", 6, 0},
    {"G", 9, 0},  {"T", 12, 0}, {"P", 15, 0}, {"E", 18, 0},
};

static bool read_digits(struct decimal *decimal, const char *text, size_t length) {
    const char *point = memchr(text, '.', length);
    for (size_t i = length; i-- > 0;) {
        if (text[i] != '.')
            decimal->digits[decimal->count++] = (unsigned char)(text[i] - '0');
        else if (text + i == point)
            decimal->exponent = -decimal->count;
        else
            return false;
    }
    return decimal->count > 0;
}

static void multiply_by_kibi(struct decimal *decimal) {
    unsigned carry = 0;
    for (int i = 0; i < decimal->count; i++, carry /= 10) {
        carry += decimal->digits[i] * 1024U;
        decimal->digits[i] = carry % 10;
    }
    for (; carry; carry /= 10)
        decimal->digits[decimal->count++] = carry % 10;
}

static bool apply_suffix(struct decimal *decimal, const char *suffix) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (!text_equal(suffix, suffixes[i].text))
            continue;
        decimal->exponent += suffixes[i].tens;
        for (int times = 0; times < suffixes[i].kibis; times++)
            multiply_by_kibi(decimal);
        return true;
    }
    if ((*suffix != 'e' && *suffix != 'E') || isspace((unsigned char)suffix[1]))
        return false;
    char *end = NULL;
    long exponent = strtol(suffix + 1, &end, 10);
    decimal->exponent += exponent > EXPONENT_LIMIT    ? EXPONENT_LIMIT
                         : exponent < -EXPONENT_LIMIT ? -EXPONENT_LIMIT
                                                      : (int)exponent;
    return end > suffix + 1 && !*end;
}

static int64_t round_up(const struct decimal *decimal, int shift) {
    int64_t whole = 0;
    bool remainder = false;
    int exponent = decimal->exponent + shift;
    for (int i = decimal->count - 1; i >= 0 || i + exponent >= 0; i--) {
        int digit = i >= 0 ? decimal->digits[i] : 0;
        if (i + exponent < 0)
            remainder |= digit != 0;
        else if (whole > (INT64_MAX - digit) / 10)
            return INT64_MAX;
        else
            whole = whole * 10 + digit;
    }
    return whole + (remainder && whole < INT64_MAX);
}

/* Nearly all are like 250m or 512Mi, and need no decimal arithmetic. */
static bool read_usual(const char *text, struct quantity *quantity) {
    int64_t count = 0;
    size_t length = 0;
    for (; length < USUAL_DIGITS && text[length] >= '0' && text[length] <= '9'; length++)
        count = count * 10 + (text[length] - '0');
    for (size_t i = 0; length > 0 && i < USUAL_SUFFIXES; i++) {
        if (text[length] != *suffixes[i].text || strcmp(text + length, suffixes[i].text) != 0)
            continue;
        int64_t millis = (count << (10 * suffixes[i].kibis)) * (suffixes[i].tens ? 1 : 1000);
        *quantity = (struct quantity){(millis + 999) / 1000, millis};
        return true;
    }
    return false;
}

bool quantity_parse(const char *text, struct quantity *quantity, struct error *error) {
    if (read_usual(text, quantity))
        return true;
    const char *digits = text + (*text == '-' || *text == '+');
    size_t length = strspn(digits, "0123456789.");
    struct decimal decimal = {0};
    if (length > DIGIT_LIMIT)
        return error_set(error, ERROR_INPUT, "the quantity %.20s... is over the limit of %d digits", text,
                         DIGIT_LIMIT);
    if (!read_digits(&decimal, digits, length) || !apply_suffix(&decimal, digits + length))
        return error_set(error, ERROR_INPUT,
                         "\"%.60s\" is not a quantity; write it like 500m, 2, 128Mi or 1.5Gi", text);
    int sign = *text == '-' ? -1 : 1;
    *quantity = (struct quantity){sign * round_up(&decimal, 0), sign * round_up(&decimal, 3)};
    return true;
}

struct quantity quantity_of(const struct value *value) {
    struct quantity quantity = {0};
    if (read_usual(value_text_or(value, ""), &quantity))
        return quantity;
    char number[32] = "0";
    if (value_type(value) == VALUE_NUMBER) {
        double amount = value_number(value, 0);
        snprintf(number, sizeof number, amount < 1e15 ? "%.15g" : "%.19g", amount);
    }
    /* The API server takes any number of digits, and drops leading zeroes. */
    if (strspn(value_text_or(value, ""), "0123456789") > DIGIT_LIMIT)
        return (struct quantity){INT64_MAX, INT64_MAX};
    struct error ignored;
    quantity_parse(value_text_or(value, number), &quantity, &ignored);
    return quantity;
}
