#include "report/headline.h"

#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "report/history.h"

#include <math.h>
#include <time.h>

/* Whole, and with commas between the thousands. */
static struct headline_phrase grouped(double number) {
    char digits[32];
    int length = snprintf(digits, sizeof digits, "%.0f", fmin(fmax(number, 0), 1e18));
    struct headline_phrase phrase = {0};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            phrase.text[to++] = ',';
        phrase.text[to++] = digits[from];
    }
    return phrase;
}

static struct headline_phrase counted(size_t count, const char *noun) {
    struct headline_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.32s %s%s", count ? grouped((double)count).text : "no", noun,
             count == 1 ? "" : "s");
    return phrase;
}

/* In the largest unit that counts it exactly. */
static struct headline_phrase lasting(int64_t seconds) {
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{86400, "day"}, {3600, "hour"}, {60, "minute"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (seconds > 0 && seconds % units[i].seconds == 0)
            return counted((size_t)(seconds / units[i].seconds), units[i].name);
    return counted((size_t)seconds, "second");
}

static int64_t time_of(const struct value *object, const char *key) {
    int64_t seconds = 0;
    struct error error;
    return timestamp_parse(value_get_text(object, key), &seconds, &error) ? seconds : 0;
}

static struct headline_phrase dated(int64_t seconds) {
    struct headline_phrase phrase = {0};
    struct tm parts;
    if (gmtime_r(&(time_t){seconds}, &parts))
        strftime(phrase.text, sizeof phrase.text, "%-d %b %Y, %H:%M UTC", &parts);
    return phrase;
}

static size_t rows_in(const struct value *report, const char *list) {
    return value_count(value_get(report, list));
}

static void add_figure(struct headline *headline, const char *label, double amount) {
    LIST_PUSH(&headline->figures, (struct headline_figure){label, grouped(amount)});
}

static void add_count(struct headline *headline, const char *label, const struct value *report,
                      const char *list) {
    add_figure(headline, label, (double)rows_in(report, list));
}

static bool has_left(const struct value *row) {
    const char *outcome = VALUE_TEXT(row, "outcome");
    return !outcome || text_equal(outcome, "evicted") || text_equal(outcome, "migrating");
}

struct tally {
    size_t pods, workloads;
};

static struct tally tally_evictions(const struct value *report) {
    struct map seen = {0};
    struct tally tally = {0};
    VALUE_EACH (row, value_get(report, "evictions")) {
        const struct value *workload = value_get(row, "workload");
        if (!has_left(row))
            continue;
        char *key =
            text_format("%s/%s/%s", value_get_text(row, "namespace"), value_get_text(workload, "kind"),
                        value_get_text(workload ? workload : row, "name"));
        map_place(&seen, key);
        free(key);
        tally.pods++;
    }
    tally.workloads = seen.count;
    map_clear(&seen, NULL);
    return tally;
}

static void tell_of_errors(FILE *out, const struct value *report) {
    if (rows_in(report, "errors") > 0)
        fprintf(out, " Rules raised %s.", counted(rows_in(report, "errors"), "error").text);
}

static void tell_of_failures(FILE *out, struct headline *headline, const struct value *report) {
    size_t failures = report_history_failures(report);
    if (failures == 0)
        return;
    fprintf(out, " %s failed.", counted(failures, "replacement").text);
    add_figure(headline, "Failed replacements", (double)failures);
}

static void add_savings(struct headline *headline, const struct value *savings) {
    double nodes = 0, monthly = 0;
    VALUE_EACH (row, savings) {
        nodes += value_number(value_get(row, "nodes"), 0);
        monthly += value_number(value_get(row, "monthly"), 0);
    }
    if (nodes > 0)
        add_figure(headline, "Nodes freed", nodes);
    if (monthly > 0)
        add_figure(headline, "Saved a month", monthly);
}

static void tell_of_plan(FILE *out, struct headline *headline, const struct value *report) {
    struct tally tally = tally_evictions(report);
    size_t held = rows_in(report, "held"), cordons = rows_in(report, "cordons"),
           uncordons = rows_in(report, "uncordons");
    headline->sentence =
        text_format("This plan evicts %s%s%s.", counted(tally.pods, "pod").text,
                    cordons > 0 ? " and cordons " : "", cordons > 0 ? counted(cordons, "node").text : "");
    if (uncordons > 0)
        fprintf(out, " It uncordons %s.", counted(uncordons, "node").text);
    if (held > 0)
        fprintf(out, " %s %s held back.", counted(held, "pod").text, held == 1 ? "is" : "are");
    tell_of_errors(out, report);

    const struct value *last = value_at(value_get(report, "evictions"), tally.pods - 1);
    add_figure(headline, "Evictions", (double)tally.pods);
    if (last) {
        add_figure(headline, "Workloads", (double)tally.workloads);
        add_figure(headline, "Waves", value_number(value_get(last, "wave"), 0));
    }
    add_count(headline, "Held", report, "held");
    if (rows_in(report, "observed") > 0)
        add_count(headline, "Observed", report, "observed");
    add_count(headline, "Nodes", report, "nodes");
    add_savings(headline, value_get(report, "savings"));
}

static void tell_of_simulation(FILE *out, struct headline *headline, const struct value *report) {
    struct tally tally = tally_evictions(report);
    const struct value *settled = value_get(report, "settled");
    int64_t last_change = value_integer(value_get(settled, "run"), 0);
    headline->sentence = text_format("In %s, this policy would evict %s.",
                                     lasting(time_of(report, "until") - time_of(report, "now")).text,
                                     counted(tally.pods, "pod").text);
    if (rows_in(report, "loops") > 0)
        fprintf(out, " Its rules move %s again and again.",
                counted(rows_in(report, "loops"), "workload").text);
    else if (!settled)
        fputs(" The cluster does not settle in that time.", out);
    else if (last_change > 0)
        fprintf(out, " The cluster settles after %s.", counted((size_t)last_change, "run").text);
    tell_of_errors(out, report);

    double most = 0;
    VALUE_EACH (day, value_get(report, "days"))
        most = fmax(most, value_number(value_get(day, "evictions"), 0));
    add_figure(headline, "Evictions", (double)tally.pods);
    if (rows_in(report, "days") > 1 && most > 0)
        add_figure(headline, "On the busiest day", most);
    add_figure(headline, "Workloads", (double)tally.workloads);
    tell_of_failures(out, headline, report);
    add_count(headline, "Held at the end", report, "held");
    if (rows_in(report, "setbacks") > 0)
        add_count(headline, "Setbacks", report, "setbacks");
    double pending = value_number(VALUE_PATH(report, "pending", "after"), 0);
    if (pending > 0)
        add_figure(headline, "Pending at the end", pending);
    add_figure(headline, "Runs", value_number(value_get(report, "runs"), 0));
}

static void tell_of_history(FILE *out, struct headline *headline, const struct value *report) {
    struct tally tally = tally_evictions(report);
    size_t setbacks = rows_in(report, "evictions") - tally.pods;
    double slowest = -1;
    VALUE_EACH (row, value_get(report, "evictions"))
        slowest = fmax(slowest, value_number(value_get(row, "ready_after"), -1));
    if (tally.pods == 0)
        headline->sentence = text_copy("No eviction is on record.");
    else
        headline->sentence =
            text_format("%s of %s %s evicted.", counted(tally.pods, "pod").text,
                        counted(tally.workloads, "workload").text, tally.pods == 1 ? "was" : "were");
    if (setbacks > 0)
        fprintf(out, " %s did not go through.", counted(setbacks, "move").text);

    add_figure(headline, "Evictions", (double)tally.pods);
    add_figure(headline, "Workloads", (double)tally.workloads);
    if (setbacks > 0)
        add_figure(headline, "Setbacks", (double)setbacks);
    tell_of_failures(out, headline, report);
    if (slowest >= 0 && report_history_failures(report) == 0)
        add_figure(headline, "Seconds to Ready, at most", slowest);
}

static char *subject_of(const char *kind, const struct value *report) {
    const char *namespace = VALUE_TEXT(report, "namespace"), *only = VALUE_TEXT(report, "only"),
               *within = VALUE_TEXT(report, "within");
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    fprintf(out, "ebbtide %s · %s", kind, dated(time_of(report, "now")).text);
    if (namespace)
        fprintf(out, " · only the namespace %s", namespace);
    if (only && !text_equal(only, namespace))
        fprintf(out, " · only %s", only);
    if (within)
        fprintf(out, " · the last %s", within);
    return text_writer_close(&writer);
}

/* A teller sets the sentence, adds the figures, and writes the remarks to `out`. */
struct headline headline_of(const char *kind, const struct value *report) {
    static const struct {
        const char *kind;
        void (*tell)(FILE *out, struct headline *headline, const struct value *report);
    } tellers[] = {{"plan", tell_of_plan}, {"simulate", tell_of_simulation}, {"history", tell_of_history}};
    struct headline headline = {.subject = subject_of(kind, report)};
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    for (size_t i = 0; i < COUNT_OF(tellers); i++)
        if (text_equal(kind, tellers[i].kind))
            tellers[i].tell(out, &headline, report);
    headline.remarks = text_writer_close(&writer);
    return headline;
}

void headline_free(struct headline *headline) {
    free(headline->subject);
    free(headline->sentence);
    free(headline->remarks);
    free(headline->figures.items);
}
