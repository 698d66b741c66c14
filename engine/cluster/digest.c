#include "cluster/digest.h"

#include "base/text.h"
#include "base/value_hash.h"
#include "cluster/cluster.h"

#include <stdio.h>

struct digest digest_of_pod(const struct value *pod) {
    const struct value *metadata = value_get(pod, "metadata");
    const struct value *parts[] = {value_get(metadata, "labels"), value_get(metadata, "annotations"),
                                   value_get(metadata, "ownerReferences"), value_get(pod, "spec"),
                                   VALUE_PATH(pod, "status", "phase")};
    uint64_t hash = (object_is_ready(pod) ? 1 : 0) | (value_get(metadata, "deletionTimestamp") ? 2 : 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = value_hash(parts[i], hash);
    struct digest digest;
    snprintf(digest.text, sizeof digest.text, "%016llx", (unsigned long long)hash);
    return digest;
}

static const char *changed_key(const struct value *judged, const struct value *pod, const char *field) {
    const struct value *sides[] = {VALUE_PATH(judged, "metadata", field), VALUE_PATH(pod, "metadata", field)};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < value_count(sides[side]); i++) {
            const char *key = value_key_at(sides[side], i);
            if (!text_equal(VALUE_TEXT(sides[0], key), VALUE_TEXT(sides[1], key)))
                return key;
        }
    }
    return NULL;
}

char *digest_difference(const struct value *judged, const struct value *pod) {
    if (VALUE_PATH(pod, "metadata", "deletionTimestamp"))
        return text_copy("its deletion began");
    if (!judged)
        return text_copy("it changed");
    const char *label = changed_key(judged, pod, "labels"),
               *annotation = changed_key(judged, pod, "annotations");
    if (label || annotation)
        return text_format("its %s %s changed", label ? "label" : "annotation", label ? label : annotation);
    if (object_is_ready(judged) != object_is_ready(pod))
        return text_copy(object_is_ready(pod) ? "it became Ready" : "it stopped being Ready");
    return text_copy("its owner, spec or phase changed");
}
