/* The nodes before and after a plan's moves. One bar shows both, in marks that need no colour. */
#include "report/report.h"

#include <math.h>
#include <string.h>

enum {
    PAGE_WIDTH = 100,
    GAP = 2,
    WIDEST_BAR = 16,
    NARROWEST_BAR = 8, /* a name that would leave less gets a line of its own */
    NODES_SHOWN = 20,
    GAUGE_COUNT = 3,
};

struct gauge {
    const char *key, *heading;
    bool is_share;  /* of what the node can allocate; else a count, drawn against `largest` */
    double largest; /* on any node, before or after */
    int digits;     /* of the widest figure */
};

struct chart {
    struct printer *printer;
    struct gauge gauges[GAUGE_COUNT];
    int name_width, bar_width; /* the first is 0 if names stand on lines of their own */
};

static double reading(const struct gauge *gauge, const struct value *node, const char *when) {
    double amount = value_number(VALUE_PATH(node, when, gauge->key), 0);
    double room = value_number(VALUE_PATH(node, "allocatable", gauge->key), 0);
    if (!gauge->is_share)
        return amount;
    return room > 0 ? fmin(100 * amount / room, 999) : 0;
}

static struct gauge measure(struct gauge gauge, const struct value_list *nodes) {
    for (size_t i = 0; i < nodes->count; i++)
        gauge.largest = fmax(gauge.largest, fmax(reading(&gauge, nodes->items[i], "before"),
                                                 reading(&gauge, nodes->items[i], "after")));
    gauge.digits = snprintf(NULL, 0, "%.0f", gauge.largest);
    return gauge;
}

/* As in " 38% -> 19%". */
static int figures_width(const struct gauge *gauge) {
    return 2 * (gauge->digits + gauge->is_share) + (int)strlen("  -> ");
}

/* What follows the node's name. */
static const char *cordon_note(const struct value *node) {
    bool before = value_is_true(VALUE_PATH(node, "before", "cordoned"));
    if (value_is_true(VALUE_PATH(node, "after", "cordoned")))
        return before ? " (cordoned)" : " (cordon)";
    return before ? " (uncordon)" : "";
}

static int label_width(const struct printer *printer, const struct value *node) {
    return (int)(printer_width(printer, value_get_text(node, "name")) + strlen(cordon_note(node)));
}

static struct chart lay_out(struct printer *printer, const struct value_list *nodes, size_t shown) {
    struct gauge matched = measure((struct gauge){.key = "matched", .heading = "MATCHED PODS"}, nodes);
    struct gauge pods = measure((struct gauge){.key = "pods", .heading = "PODS"}, nodes);
    struct chart chart = {
        .printer = printer,
        .name_width = (int)strlen("NODE"),
        .gauges = {matched.largest > 0 ? matched : pods,
                   measure((struct gauge){.key = "cpu", .heading = "CPU REQUESTED", .is_share = true}, nodes),
                   measure((struct gauge){.key = "memory", .heading = "MEMORY REQUESTED", .is_share = true},
                           nodes)}};
    for (size_t i = 0; i < shown; i++)
        chart.name_width = (int)fmax(chart.name_width, label_width(printer, nodes->items[i]));
    int room = PAGE_WIDTH - GAP;
    for (size_t i = 0; i < GAUGE_COUNT; i++)
        room -= GAP + figures_width(&chart.gauges[i]);
    if (room - chart.name_width < GAUGE_COUNT * NARROWEST_BAR)
        chart.name_width = 0;
    chart.bar_width = (int)fmin(WIDEST_BAR, floor((double)(room - chart.name_width) / GAUGE_COUNT));
    return chart;
}

/* Where there is room, every pod is the same whole number of marks. */
static double marks_per_unit(const struct gauge *gauge, int width) {
    double exact = width / (gauge->is_share ? 100 : fmax(gauge->largest, 1));
    return !gauge->is_share && exact > 1 ? floor(exact) : exact;
}

static void draw_marks(struct printer *printer, enum style style, char mark, int count) {
    char marks[WIDEST_BAR];
    memset(marks, mark, sizeof marks);
    printer_text(printer, style, "%.*s", count, marks);
}

/* Returns how many columns of its own it left unwritten. */
static int draw_gauge(const struct chart *chart, const struct gauge *gauge, const struct value *node) {
    double before = reading(gauge, node, "before"), after = reading(gauge, node, "after");
    double scale = marks_per_unit(gauge, chart->bar_width);
    int most = (int)fmin(round(fmax(before, after) * scale), chart->bar_width);
    int least = (int)fmin(round(fmin(before, after) * scale), chart->bar_width);
    bool differs = rint(before) != rint(after);
    if (differs && most == least) {
        most = most > 0 ? most : 1;
        least = most - 1;
    }
    const char *unit = gauge->is_share ? "%" : "";
    draw_marks(chart->printer, STYLE_PLAIN, '#', differs ? least : most);
    if (differs)
        draw_marks(chart->printer, after > before ? STYLE_GOOD : STYLE_NOTICE, after > before ? '+' : '-',
                   most - least);
    draw_marks(chart->printer, STYLE_FAINT, '.', chart->bar_width - most);
    printer_text(chart->printer, STYLE_PLAIN, " %*.0f%s", gauge->digits, before, unit);
    if (!differs)
        return figures_width(gauge) - 1 - gauge->digits - gauge->is_share;
    printer_text(chart->printer, STYLE_PLAIN, " -> %*.0f%s", gauge->digits, after, unit);
    return 0;
}

static void draw_node(const struct chart *chart, const struct value *node) {
    FILE *out = chart->printer->out;
    printer_text(chart->printer, STYLE_NAME, "%*s%s", GAP, "", value_get_text(node, "name"));
    printer_text(chart->printer, STYLE_NOTICE, "%s", cordon_note(node));
    int padding = chart->name_width ? chart->name_width - label_width(chart->printer, node) : GAP;
    if (!chart->name_width)
        fputc('\n', out);
    for (size_t i = 0; i < GAUGE_COUNT; i++) {
        fprintf(out, "%*s", padding + GAP, "");
        padding = draw_gauge(chart, &chart->gauges[i], node);
    }
    fputc('\n', out);
}

static void draw_headings(const struct chart *chart) {
    printer_text(chart->printer, STYLE_FAINT, "%*s%-*s", GAP, "", chart->name_width,
                 chart->name_width ? "NODE" : "");
    for (size_t i = 0; i < GAUGE_COUNT; i++) {
        int width = i + 1 < GAUGE_COUNT ? chart->bar_width + figures_width(&chart->gauges[i]) : 0;
        printer_text(chart->printer, STYLE_FAINT, "%*s%-*s", GAP, "", width, chart->gauges[i].heading);
    }
    fputc('\n', chart->printer->out);
}

static bool changes(const struct value *node) {
    return value_get(node, "before") != value_get(node, "after");
}

void report_nodes(struct printer *printer, const struct value_list *nodes, bool all) {
    if (nodes->count == 0)
        return;
    bool large = nodes->count > NODES_SHOWN;
    struct value_list ordered = {0};
    for (size_t i = 0; i < nodes->count; i++)
        if (!large || changes(nodes->items[i]))
            LIST_PUSH(&ordered, nodes->items[i]);
    size_t changed = ordered.count, shown = large && !all ? NODES_SHOWN : nodes->count;
    for (size_t i = 0; large && i < nodes->count; i++)
        if (!changes(nodes->items[i]))
            LIST_PUSH(&ordered, nodes->items[i]);

    struct chart chart = lay_out(printer, &ordered, shown);
    printer_heading(printer, "Nodes before and after (# stays, - leaves, + arrives)");
    draw_headings(&chart);
    for (size_t i = 0; i < shown; i++)
        draw_node(&chart, ordered.items[i]);
    if (shown < nodes->count)
        printer_line(printer, STYLE_FAINT, "  ... and %zu more, %zu of them changed; --all lists them",
                     nodes->count - shown, changed > shown ? changed - shown : 0);
    free(ordered.items);
}
