/* What targets check with. */
#include "fuzz.h"

#include <stdio.h>

void fuzz_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

bool fuzz_matches(struct fuzz_grammar *grammar, const char *text) {
    if (!grammar->ready)
        REQUIRE(regcomp(&grammar->compiled, grammar->pattern, REG_EXTENDED | REG_NOSUB) == 0);
    grammar->ready = true;
    return regexec(&grammar->compiled, text, 0, NULL, 0) == 0;
}

bool fuzz_is_refusal(const struct error *error) {
    return error->kind == ERROR_INPUT && error->message[0];
}
