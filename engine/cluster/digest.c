#include "cluster/digest.h"

#include "base/json.h"
#include "cluster/cluster.h"

#include <string.h>
#include <xxhash.h>

struct digest digest_of_pod(const struct value *pod) {
    const struct value *metadata = value_get(pod, "metadata");
    char *text =
        json_format("[%v,%v,%v,%v,%v,%b]", value_get(metadata, "labels"), value_get(metadata, "annotations"),
                    value_get(metadata, "ownerReferences"), value_get(pod, "spec"),
                    VALUE_PATH(pod, "status", "phase"), object_is_ready(pod));
    struct digest digest;
    snprintf(digest.text, sizeof digest.text, "%016llx", (unsigned long long)XXH3_64bits(text, strlen(text)));
    free(text);
    return digest;
}
