#include "observe/metrics.h"

#include "base/text.h"

#include <math.h>

enum {
    IDLE_SECONDS = 24 * 3600,
    SPARE_SERIES = 200, /* for those that keep their lasting labels */
};

static const double bounds[] = {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500};

static double bound_of(const struct metric_family *family, size_t index) {
    return family->first_bound > 0 ? ldexp(family->first_bound, (int)index) : bounds[index];
}

static const char *const type_names[] = {
    [METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge", [METRIC_HISTOGRAM] = "histogram"};

struct series {
    double sum, changed_at;
    uint64_t count, at_most[COUNT_OF(bounds)];
};

static void write_value(FILE *out, const char *value) {
    char *printable = text_printable(value);
    for (const char *rest = printable; *rest; rest++) {
        if (*rest == '"' || *rest == '\\')
            putc_unlocked('\\', out);
        putc_unlocked(*rest, out);
    }
    free(printable);
}

/* As it stands between the braces. Labels from `kept` on read "other". */
static char *key_of(const struct metric_family *family, struct metric_labels labels, size_t kept) {
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    for (size_t i = 0; i < METRIC_LABELS && family->labels[i]; i++) {
        fprintf(out, "%s%s=\"", i > 0 ? "," : "", family->labels[i]);
        write_value(out, i < kept ? labels.values[i] : "other");
        fputc('"', out);
    }
    return text_writer_close(&writer);
}

static bool is_idle(const struct series *series, double now) {
    return now - series->changed_at >= IDLE_SECONDS;
}

static void drop_idle(struct metric *metric, double now) {
    if (now - metric->oldest_change < IDLE_SECONDS)
        return;
    metric->oldest_change = now;
    struct map old = metric->series;
    metric->series = (struct map){0};
    for (const struct map_item *item = old.items; item < old.items + old.count; item++) {
        struct series *series = item->data;
        if (is_idle(series, now)) {
            free(series);
            continue;
        }
        *map_place(&metric->series, item->key) = series;
        metric->oldest_change = fmin(metric->oldest_change, series->changed_at);
    }
    map_clear(&old, NULL);
}

/* NULL if it is new, and the family has `limit` series already. */
static struct series *find(struct metric *metric, struct metric_labels labels, size_t kept, size_t limit,
                           double now) {
    char *key = key_of(metric->family, labels, kept);
    struct series *series = map_get(&metric->series, key);
    if (!series && metric->series.count >= limit)
        drop_idle(metric, now);
    if (!series && metric->series.count < limit)
        *map_place(&metric->series, key) = series = memory_zeroed(1, sizeof *series);
    free(key);
    return series;
}

static struct series *touch(struct metric *metric, struct metric_labels labels, double now) {
    struct series *series = find(metric, labels, METRIC_LABELS, METRIC_SERIES_LIMIT - SPARE_SERIES, now);
    series =
        series ? series : find(metric, labels, metric->family->lasting_labels, METRIC_SERIES_LIMIT - 1, now);
    series = memory_check(series ? series : find(metric, labels, 0, SIZE_MAX, now));
    series->changed_at = now;
    return series;
}

void metric_start(struct metric *metric, struct metric_labels labels, double now) {
    touch(metric, labels, now);
}

void metric_add(struct metric *metric, struct metric_labels labels, double amount, double now) {
    struct series *series = touch(metric, labels, now);
    series->sum += amount;
    series->count++;
    for (size_t i = 0; i < metric->family->buckets; i++)
        series->at_most[i] += amount <= bound_of(metric->family, i);
}

void metric_clear(struct metric *metric) {
    map_clear(&metric->series, free);
}

static void write_sample(FILE *out, const char *name, const char *suffix, const char *key, double value) {
    fprintf(out, *key ? "%s%s{%s} %.15g\n" : "%s%s%s %.15g\n", name, suffix, key, value);
}

static void write_histogram(FILE *out, const char *name, const struct metric_family *family,
                            const struct map_item *item) {
    size_t buckets = family->buckets;
    const struct series *series = item->data;
    for (size_t i = 0; i <= buckets; i++) {
        char bound[16] = "+Inf";
        if (i < buckets)
            snprintf(bound, sizeof bound, "%g", bound_of(family, i));
        char *key = text_format("%s%sle=\"%s\"", item->key, *item->key ? "," : "", bound);
        write_sample(out, name, "_bucket", key, (double)(i < buckets ? series->at_most[i] : series->count));
        free(key);
    }
    write_sample(out, name, "_sum", item->key, series->sum);
    write_sample(out, name, "_count", item->key, (double)series->count);
}

static void write_as(const struct metric *metric, const char *name, FILE *out) {
    const struct metric_family *family = metric->family;
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, family->help, name, type_names[family->type]);
    for (size_t i = 0; i < metric->series.count; i++) {
        const struct map_item *item = &metric->series.items[i];
        if (family->type == METRIC_HISTOGRAM)
            write_histogram(out, name, family, item);
        else
            write_sample(out, name, "", item->key, ((const struct series *)item->data)->sum);
    }
}

void metric_write(const struct metric *metric, FILE *out) {
    if (metric->series.count == 0)
        return;
    write_as(metric, metric->family->name, out);
    if (metric->family->twin)
        write_as(metric, metric->family->twin, out);
}
