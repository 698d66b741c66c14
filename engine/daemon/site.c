#include "daemon/site.h"

#include "base/text.h"
#include "base/units.h"
#include "kube/request.h"

#include <math.h>

/* Someone who may not look in every namespace has only their own. */
static bool find_installation(struct kube_client *client, char **found, struct error *error) {
    struct kube_reply reply = {0};
    struct kube_request request = {.path =
                                       "/api/v1/configmaps?fieldSelector=metadata.name%3D" STATE_CONFIG_MAP
                                       "&labelSelector=" STATE_MARK "%3Dtrue"};
    bool done = kube_request(client, &request, &reply, error) &&
                (reply.status == 403 || value_is_text(value_get(reply.body, "kind"), "ConfigMapList") ||
                 kube_reply_error(&reply, "list", "configmaps", error));
    const struct value *items = value_get(reply.body, "items");
    VALUE_EACH (item, items)
        text_add_item(found, "%s", value_get_text(value_get(item, "metadata"), "namespace"));
    if (!done)
        error_prefix(error, "the state cannot be found: ");
    else if (value_count(items) > 1)
        done = error_set(
            error, ERROR_FAILED,
            "several installations keep a state, in the namespaces %s; choose one with --state-namespace",
            *found);
    kube_reply_clear(client, &reply);
    return done;
}

bool site_read_state(struct kube_client *client, struct world *world, const char *chosen,
                     struct keeper *keeper, struct error *error) {
    char *found = NULL;
    bool done = keeper->namespace || chosen || kube_client_is_in_pod(client) ||
                find_installation(client, &found, error);
    if (done && !keeper->namespace)
        keeper->namespace = text_copy(chosen ? chosen : found ? found : kube_client_namespace(client));
    done = done && keeper_change(keeper, world, NULL, NULL, error);
    /* The state notes a run once a minute at most. */
    double minutes = fmax(round((world->now(world) - keeper->state.last_run) / 60), 1);
    if (done && found)
        log_info(keeper->log,
                 "using the state of the installation in namespace %s, which last ran about %s ago", found,
                 duration_format(minutes * 60).text);
    free(found);
    return done;
}
