#include "kube/lease.h"

#include "base/identity.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "kube/transfer.h"

#include <math.h>

enum {
    RELEASE_SECONDS = 3,
    RELEASE_TRIES = 2,
    FAILURES_PER_WARNING = 10,
};

/* A reply wakes nobody but libcurl's own wait. */
static const double listening_seconds = 0.02;

static const double never_held = -1;

struct kube_lease {
    struct kube_client *client;
    struct kube_lease_options options;
    char *identity, *label, *collection_path, *path, *body;
    const struct value *object; /* as the server last showed it, or NULL */
    double changed_at;          /* when its record was first seen as it is */
    double held_until, asked_at, next_try;
    struct transfer transfer;
    bool asking, announced, claimed;
    int failures;
};

struct kube_lease *kube_lease_new(struct kube_client *client, const struct kube_lease_options *options) {
    struct kube_lease *lease = memory_zeroed(1, sizeof *lease);
    char *namespace = kube_escape(options->namespace), *name = kube_escape(options->name);
    char *host = identity_host(), *token = identity_token();
    *lease = (struct kube_lease){
        .client = client,
        .options = *options,
        .held_until = never_held,
        .identity = text_format("%s_%s", host, token),
        .label = text_format("the Lease %s/%s", options->namespace, options->name),
        .collection_path = text_format("/apis/coordination.k8s.io/v1/namespaces/%s/leases", namespace),
    };
    lease->path = text_format("%s/%s", lease->collection_path, name);
    free(token);
    free(host);
    free(name);
    free(namespace);
    return lease;
}

static const struct value *record_of(const struct kube_lease *lease, const char *key) {
    return VALUE_PATH(lease->object, "spec", key);
}

static const char *holder_of(const struct kube_lease *lease) {
    return value_text_or(record_of(lease, "holderIdentity"), "");
}

static bool is_ours(const struct kube_lease *lease) {
    return text_equal(holder_of(lease), lease->identity);
}

static bool is_lease(const struct kube_reply *reply) {
    return reply->status / 100 == 2 && value_is_text(value_get(reply->body, "kind"), "Lease");
}

/* The object with these members in its record, whose reference it takes over. All else is kept. */
static void set_body(struct kube_lease *lease, const struct value *changes) {
    struct value_pool *pool = lease->client->pool;
    const struct value *spec = value_retain(value_get(lease->object, "spec"));
    for (size_t i = 0; i < value_count(changes); i++)
        spec = value_amend(pool, spec, value_key_at(changes, i), value_retain(value_at(changes, i)));
    const struct value *blank =
        json_build(pool, "{'apiVersion':'coordination.k8s.io/v1','kind':'Lease','metadata':{'name':%s}}",
                   lease->options.name);
    const struct value *object = value_with(pool, lease->object ? lease->object : blank, "spec", spec);
    free(lease->body);
    lease->body = json_format("%v", object);
    value_release(pool, object);
    value_release(pool, blank);
    value_release(pool, changes);
}

static void ask(struct kube_lease *lease, struct kube_request request) {
    request.once = true;
    request.timeout =
        fmax(1, lease->options.renew_deadline / 2); /* so one that hangs leaves time for another */
    lease->transfer = (struct transfer){.request = request};
    lease->asking = true;
    lease->asked_at = clock_monotonic();
    transfer_queue(&lease->transfer, 0);
}

static void ask_to_read(struct kube_lease *lease) {
    ask(lease, (struct kube_request){.path = lease->path});
}

static void ask_to_hold(struct kube_lease *lease) {
    struct units_text now = timestamp_format_micro(kube_client_now(lease->client));
    const char *acquired = is_ours(lease) ? value_text(record_of(lease, "acquireTime")) : NULL;
    double transitions =
        value_number(record_of(lease, "leaseTransitions"), 0) + (lease->object && !is_ours(lease));
    set_body(lease,
             json_build(lease->client->pool,
                        "{'holderIdentity':%s,'leaseDurationSeconds':%f,'acquireTime':%s,'renewTime':%s,"
                        "'leaseTransitions':%f}",
                        lease->identity, ceil(lease->options.duration), acquired ? acquired : now.text,
                        now.text, transitions));
    lease->claimed = true;
    ask(lease, (struct kube_request){.method = lease->object ? "PUT" : "POST",
                                     .path = lease->object ? lease->path : lease->collection_path,
                                     .body = lease->body});
}

/* Values are interned, so an unchanged record has the same address. */
static void observe(struct kube_lease *lease, const struct value *object) {
    if (value_get(object, "spec") != value_get(lease->object, "spec"))
        lease->changed_at = clock_monotonic();
    value_release(lease->client->pool, lease->object);
    lease->object = value_retain(object);
}

/* 0 if no rival holds it. */
static double rival_expiry(const struct kube_lease *lease) {
    if (!*holder_of(lease) || is_ours(lease))
        return 0;
    return lease->changed_at +
           value_number(record_of(lease, "leaseDurationSeconds"), lease->options.duration);
}

/* Whoever held a Lease that was deleted may still be at work, so that one too is waited out. */
static void accept_record(struct kube_lease *lease, const struct value *object) {
    bool news = VALUE_PATH(object, "spec", "holderIdentity") != record_of(lease, "holderIdentity");
    if (object || clock_monotonic() >= rival_expiry(lease))
        observe(lease, object);
    if (clock_monotonic() >= rival_expiry(lease)) {
        ask_to_hold(lease);
        return;
    }
    if (object && news)
        log_info(lease->client->log, "standing by, since %s holds %s", holder_of(lease), lease->label);
    lease->held_until = never_held;
    lease->announced = false;
    lease->failures = 0;
    lease->next_try =
        fmin(clock_monotonic() + clock_jitter(lease->options.retry_period), rival_expiry(lease));
}

static void accept_hold(struct kube_lease *lease, const struct value *object) {
    observe(lease, object);
    lease->held_until = is_ours(lease) ? lease->asked_at + lease->options.renew_deadline : never_held;
    lease->next_try = lease->asked_at + lease->options.retry_period;
    lease->failures = 0;
    if (!lease->announced && clock_monotonic() < lease->held_until) {
        log_info(lease->client->log, "leading, as %s on %s", lease->identity, lease->label);
        lease->announced = true;
    }
}

static void accept_failure(struct kube_lease *lease, const struct kube_reply *reply) {
    const char *method = lease->transfer.request.method;
    const char *verb = text_equal(method, "POST") ? "create" : "update";
    struct error error = lease->transfer.exchange.error;
    if (reply->delivery == KUBE_ANSWERED)
        kube_reply_error(reply, method ? verb : "get", "leases.coordination.k8s.io", &error);
    /* A conflict is how rivals meet, and the next read settles it. */
    if (reply->status != 409 && lease->failures % FAILURES_PER_WARNING == 0)
        log_warning(lease->client->log, "%s: %s", lease->label, error.message);
    double delay = fmin(ldexp(0.1, lease->failures++), lease->options.retry_period);
    lease->next_try =
        clock_monotonic() + fmax(clock_jitter(delay), fmin(reply->retry_after, lease->options.retry_period));
}

static void accept_reply(struct kube_lease *lease) {
    struct kube_reply reply = lease->transfer.reply;
    bool reads = !lease->transfer.request.method;
    lease->asking = false;
    if (reads && (is_lease(&reply) || reply.status == 404))
        accept_record(lease, is_lease(&reply) ? reply.body : NULL);
    else if (is_lease(&reply))
        accept_hold(lease, reply.body);
    else
        accept_failure(lease, &reply);
    kube_reply_clear(lease->client, &reply);
    lease->transfer.reply = (struct kube_reply){0};
}

double kube_lease_tend(struct kube_lease *lease) {
    if (lease->announced && clock_monotonic() >= lease->held_until) {
        log_warning(lease->client->log, "no longer leading, since %s could not be renewed in time",
                    lease->label);
        lease->announced = false;
    }
    if (lease->client->credentials.renewing)
        return listening_seconds;
    if (!lease->asking && clock_monotonic() >= lease->next_try)
        (lease->announced && lease->failures == 0 ? ask_to_hold : ask_to_read)(lease);
    while (lease->asking && !transfer_advance(lease->client, &lease->transfer))
        accept_reply(lease);
    double next = lease->announced ? fmin(lease->next_try, lease->held_until) : lease->next_try;
    return lease->asking ? listening_seconds : next - clock_monotonic();
}

double kube_lease_held_until(const struct kube_lease *lease) {
    return lease->held_until;
}

static bool exchange_lease(struct kube_lease *lease, const char *method, struct error *error) {
    struct kube_request request = {.method = method,
                                   .path = lease->path,
                                   .body = lease->body,
                                   .timeout = RELEASE_SECONDS,
                                   .once = true,
                                   .tidies = true};
    struct kube_reply reply = {0};
    bool done = kube_request(lease->client, &request, &reply, error) &&
                (is_lease(&reply) ||
                 kube_reply_error(&reply, method ? "update" : "get", "leases.coordination.k8s.io", error));
    if (done)
        observe(lease, reply.body);
    kube_reply_clear(lease->client, &reply);
    return done;
}

static bool hand_back(struct kube_lease *lease, struct error *error) {
    if (!exchange_lease(lease, NULL, error))
        return false;
    if (!is_ours(lease))
        return true;
    set_body(lease,
             json_build(lease->client->pool, "{'holderIdentity':'','leaseDurationSeconds':1,'renewTime':%s}",
                        timestamp_format_micro(kube_client_now(lease->client)).text));
    if (!exchange_lease(lease, "PUT", error))
        return false;
    log_info(lease->client->log, "released %s", lease->label);
    return true;
}

void kube_lease_release(struct kube_lease *lease) {
    if (!lease)
        return;
    exchange_close(&lease->transfer.exchange);
    kube_reply_clear(lease->client, &lease->transfer.reply);
    struct error error = {0};
    bool released = !lease->claimed;
    /* The renewal that was abandoned may land between the read and the write. */
    for (int tries = 0; !released && tries < RELEASE_TRIES; tries++)
        released = hand_back(lease, &error);
    if (!released)
        log_warning(lease->client->log, "%s is left to expire: %s", lease->label, error.message);
    value_release(lease->client->pool, lease->object);
    free(lease->identity);
    free(lease->label);
    free(lease->collection_path);
    free(lease->path);
    free(lease->body);
    free(lease);
}
