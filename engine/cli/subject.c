#include "cli/subject.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

enum {
    MOST_PARTS = 3
};

static const struct {
    const char *kind, *short_name;
} usual_kinds[] = {
    {"Pod", "po"},
    {"Deployment", "deploy"},
    {"StatefulSet", "sts"},
    {"ReplicaSet", "rs"},
    {"DaemonSet", "ds"},
    {"Job", "job"},
    {"CronJob", "cj"},
    {"ReplicationController", "rc"},
    {"VirtualMachineInstance", "vmi"},
    {"VirtualMachine", "vm"},
};

/* In any case, in the plural, and with its group, as in "deployments.apps". */
static bool spells(const char *word, const char *kind) {
    size_t length = strlen(kind);
    if (strncasecmp(word, kind, length) != 0)
        return false;
    const char *rest = word + length + (word[length] == 's');
    return !*rest || *rest == '.';
}

static const char *kind_of(const char *word, struct value_pool *pool, const struct history *history) {
    for (size_t i = 0; i < COUNT_OF(usual_kinds); i++)
        if (spells(word, usual_kinds[i].kind) || text_equal(word, usual_kinds[i].short_name))
            return usual_kinds[i].kind;
    LIST_EACH (row, history)
        if (row->workload.kind && spells(word, row->workload.kind))
            return value_text(value_new_string(pool, row->workload.kind));
    return NULL;
}

static bool has_namespace(const struct history *history, const char *word) {
    LIST_EACH (row, history)
        if (text_equal(row->namespace, word))
            return true;
    return false;
}

/* Returns how many parts there are, or 0 if one is empty or there are too many. */
static size_t split(struct value_pool *pool, const char *operand, const char *parts[MOST_PARTS]) {
    for (size_t count = 0; count < MOST_PARTS && *operand && *operand != '/'; operand++) {
        size_t length = strcspn(operand, "/");
        char *part = text_format("%.*s", (int)length, operand);
        parts[count++] = value_text(value_new_string(pool, part));
        free(part);
        operand += length;
        if (!*operand)
            return count;
    }
    return 0;
}

bool subject_parse(struct subject *subject, struct value_pool *pool, const char *operand,
                   const char *namespace, const struct history *history, struct error *error) {
    *subject = (struct subject){.namespace = namespace};
    if (!operand)
        return true;
    const char *parts[MOST_PARTS] = {0};
    size_t count = split(pool, operand, parts);
    if (count == 0)
        return error_set(error, ERROR_INPUT,
                         "history takes NAMESPACE, NAMESPACE/NAME or NAMESPACE/KIND/NAME, not \"%s\"",
                         operand);
    bool is_kind = count == 2 && kind_of(parts[0], pool, history) &&
                   (namespace ? !text_equal(parts[0], namespace) : !has_namespace(history, parts[0]));
    bool is_name = count == 1 && namespace && !text_equal(parts[0], namespace);
    size_t first = is_kind || is_name ? 0 : 1;
    if (first > 0 && namespace && !text_equal(parts[0], namespace))
        return error_set(error, ERROR_INPUT, "\"%s\" is in the namespace %s, but --namespace names %s",
                         operand, parts[0], namespace);
    subject->namespace = first > 0 ? parts[0] : namespace;
    subject->name = count > first ? parts[count - 1] : NULL;
    if (count - first == 2) {
        const char *kind = kind_of(parts[first], pool, history);
        subject->kind = kind ? kind : parts[first];
    }
    return true;
}

bool subject_selects(const struct subject *subject, const struct history_row *row) {
    if (subject->namespace && !text_equal(subject->namespace, row->namespace))
        return false;
    bool pod = text_equal(subject->name, row->name) || text_equal(subject->name, row->replacement);
    bool workload = text_equal(subject->name, row->workload.name);
    return !subject->name || (pod && (!subject->kind || text_equal(subject->kind, "Pod"))) ||
           (workload && (!subject->kind || text_equal(subject->kind, row->workload.kind)));
}

char *subject_suggest(const struct subject *subject, const struct history *history) {
    const char *word = subject->name ? subject->name : subject->namespace;
    if (!word)
        return NULL;
    LIST_EACH (row, history)
        if (subject_selects(&(struct subject){.name = word}, row))
            return text_format("%s/%s", row->namespace, word);
    struct text_suggestion suggestion = {.misspelt = word};
    const char *namespace = NULL;
    LIST_EACH (row, history) {
        const char *before = suggestion.nearest;
        if (!subject->name)
            text_suggest(&suggestion, row->namespace);
        else if (row->workload.name &&
                 (!subject->namespace || text_equal(subject->namespace, row->namespace)))
            text_suggest(&suggestion, row->workload.name);
        namespace = suggestion.nearest == before ? namespace : row->namespace;
    }
    if (!namespace)
        return NULL;
    return subject->name ? text_format("%s/%s", namespace, suggestion.nearest) : text_copy(namespace);
}
