/* The top of a page: a report in a sentence and a few figures. It is made here and not by the page's script,
 * so that a mail preview shows it. */
#ifndef EBBTIDE_REPORT_HEADLINE_H
#define EBBTIDE_REPORT_HEADLINE_H

#include "base/value.h"

struct headline_phrase {
    char text[96];
};

/* Neither part holds any text of the report. */
struct headline_figure {
    const char *label;
    struct headline_phrase amount;
};

struct headline {
    char *subject, *sentence;
    char *remarks; /* more sentences, each after a space */
    struct {
        LIST_OF(struct headline_figure);
    } figures;
};

/* The arguments are those of page_write(). */
struct headline headline_of(const char *kind, const struct value *report);
void headline_free(struct headline *headline);

#endif
