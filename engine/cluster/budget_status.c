#include "cluster/budget_status.h"

#include "base/json.h"
#include "cluster/selector.h"

#include <math.h>

/* A number, or a percentage that is rounded up. */
static int64_t scaled(const struct value *amount, int64_t whole) {
    const char *text = value_text(amount);
    return text ? (int64_t)ceil(strtod(text, NULL) * (double)whole / 100) : value_integer(amount, 0);
}

const struct value *budget_status(struct value_pool *pool, const struct cluster *cluster,
                                  const struct value *budget) {
    const struct value *spec = value_get(budget, "spec"), *fewest = value_get(spec, "minAvailable");
    const struct namespace *home =
        map_get(&cluster->namespace_map, value_get_text(value_get(budget, "metadata"), "namespace"));
    int64_t healthy = 0, selected = 0, wanted = 0;
    struct map scalers = {0};
    for (size_t i = 0; home && i < home->pods.count; i++) {
        const struct pod *pod = home->pods.items[i];
        if (!selector_matches(value_get(spec, "selector"), pod->labels))
            continue;
        const struct controller *scaler = pod->controller ? pod->controller->scaler : NULL;
        size_t known = scalers.count;
        map_place_address(&scalers, scaler ? (const void *)scaler : pod);
        wanted += scalers.count == known ? 0 : scaler ? scaler->replicas : 1;
        healthy += pod_is_available(pod);
        selected++;
    }
    map_clear(&scalers, NULL);
    int64_t expected = value_type(fewest) == VALUE_NUMBER ? selected : wanted;
    int64_t desired =
        fewest ? scaled(fewest, expected) : expected - scaled(value_get(spec, "maxUnavailable"), expected);
    return json_build(pool,
                      "{'observedGeneration':%f,'expectedPods':%f,'currentHealthy':%f,'desiredHealthy':%f,'"
                      "disruptionsAllowed':%f}",
                      value_number(VALUE_PATH(budget, "metadata", "generation"), 0), (double)expected,
                      (double)healthy, fmax((double)desired, 0),
                      fmax((double)healthy - fmax((double)desired, 0), 0));
}
