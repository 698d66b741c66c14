#include "daemon/daemon.h"

#include "base/units.h"
#include "cluster/marks.h"
#include "daemon/cycle.h"
#include "daemon/reload.h"
#include "daemon/status.h"
#include "daemon/vigil.h"
#include "daemon/webhook.h"
#include "kube/follower.h"
#include "observe/observer.h"

#include <malloc.h>
#include <math.h>

enum {
    IDLE_SECONDS = 45, /* under the minute after which load balancers drop a quiet connection */
    SWEEP_SECONDS = 3,
    REFRESH_SECONDS = 1,
    LONGEST_RETRY_SECONDS = 30,
};

enum phase {
    PHASE_PREPARING,
    PHASE_IDLE, /* any news ends it */
    PHASE_RUNNING,
};

struct daemon {
    const struct daemon_options *options;
    struct stop stop;
    struct status status;
    struct reload reload;
    struct webhook webhook;
    struct server_route routes[STATUS_ROUTES + 2]; /* with the webhook's, and the end */
    struct server *server;
    struct kube_client *client;
    struct snapshot *snapshot;
    struct kube_mirror *mirror;
    struct keeper keeper;
    struct chronicle chronicle;
    struct vigil vigil;
    struct kube_lease *lease;       /* NULL without an election */
    struct kube_follower *follower; /* of a daemon, while it steers exactly */

    bool sweep_soon; /* a pod may be gated or held that no run attends to */
    enum phase phase;
    bool led;          /* when the phase began */
    double started_at; /* these three are of clock_monotonic() */
    double next_cycle;
    double refreshed_at; /* 0 once something was sent */
    uint64_t cycles;
    int failures; /* to read the cluster, in a row */
};

static bool is_dry(const struct daemon *daemon) {
    return daemon->options->dry_run || policy_read(daemon->reload.policy).dry_run;
}

static bool leads(const struct daemon *daemon) {
    if (!daemon->options->elects || is_dry(daemon))
        return true;
    return daemon->lease && clock_monotonic() < kube_lease_held_until(daemon->lease);
}

static bool has_webhook(const struct daemon_options *options) {
    return options->server.address && options->server.certificate_file;
}

static bool gates(const struct daemon *daemon) {
    return policy_read(daemon->reload.policy).steers_exactly && !is_dry(daemon);
}

/* A run knows of its own moves sooner than any watch could tell it. */
static void update_webhook(struct daemon *daemon) {
    const struct state *followed = daemon->follower ? kube_follower_state(daemon->follower) : NULL;
    daemon->webhook.state =
        daemon->phase == PHASE_RUNNING && gates(daemon) ? &daemon->keeper.state : followed;
    daemon->webhook.now = kube_client_now(daemon->client);
}

static void update_status(struct daemon *daemon) {
    static const struct state no_state;
    double proven_at = daemon->mirror ? kube_mirror_proven_at(daemon->mirror) : 0;
    daemon->status.cached = daemon->mirror && kube_mirror_is_whole(daemon->mirror) && daemon->failures == 0;
    daemon->status.state = (struct telemetry_state){
        .kept = leads(daemon) ? &daemon->keeper.state : &no_state,
        .snapshot = daemon->snapshot,
        .now = kube_client_now(daemon->client),
        .interval = daemon->options->interval,
        .cache_age = clock_monotonic() - fmax(proven_at, daemon->started_at),
        .leads = leads(daemon),
        .dry_run = is_dry(daemon),
        .policy_broken = daemon->reload.fault.kind != ERROR_NONE,
    };
}

static void halt_on_news(struct daemon *daemon) {
    if (daemon->phase != PHASE_PREPARING && leads(daemon) != daemon->led)
        stop_halt(&daemon->stop, "the loss of the Lease");
    if (daemon->phase != PHASE_PREPARING && reload_is_pending(&daemon->reload))
        stop_halt(&daemon->stop, "a change of the policy");
}

static double attend(void *context) {
    struct daemon *daemon = context;
    /* First, so that a lapse counts even if the Lease is renewed in this very beat. */
    halt_on_news(daemon);
    double patience = reload_look(&daemon->reload);
    if (daemon->lease)
        patience = fmin(patience, kube_lease_tend(daemon->lease));
    halt_on_news(daemon);
    if (daemon->follower)
        patience = fmin(patience, kube_follower_tend(daemon->follower));
    if (daemon->server) {
        update_status(daemon);
        update_webhook(daemon);
        patience = fmin(patience, server_serve(daemon->server));
        daemon->stop.pulse.descriptors[PULSE_DESCRIPTORS - 1] = server_descriptor(daemon->server);
    }
    return patience;
}

static void enter(struct daemon *daemon, enum phase phase, bool led) {
    daemon->phase = phase;
    daemon->led = led;
    daemon->status.stepped_at = clock_monotonic();
    stop_halt(&daemon->stop, NULL);
}

/* The API server may ask any replica about a pod, whichever of them moves it. */
static void follow_state(struct daemon *daemon) {
    const char *chosen = daemon->options->readings.state_namespace;
    if (!gates(daemon) || daemon->options->interval == 0) {
        kube_follower_free(daemon->follower);
        daemon->follower = NULL;
    } else if (!daemon->follower) {
        daemon->follower =
            kube_follower_new(daemon->client, chosen ? chosen : kube_client_namespace(daemon->client));
    }
}

/* A dry run takes no Lease, so it can stand beside the descheduler that it is to replace. */
static void adopt_policy(struct daemon *daemon) {
    const struct value *policy = daemon->reload.policy;
    kube_mirror_set_needs(daemon->mirror, value_get(policy, "needs"));
    telemetry_count_policy(daemon->status.telemetry, policy);
    daemon->refreshed_at = 0;
    follow_state(daemon);
    struct kube_lease *lease = daemon->lease;
    if (daemon->options->elects && !is_dry(daemon)) {
        daemon->lease = lease ? lease : kube_lease_new(daemon->client, &daemon->options->lease);
    } else {
        daemon->lease = NULL;
        kube_lease_release(lease);
    }
}

static bool run_cycle(struct daemon *daemon, struct error *error) {
    struct cycle cycle = {.options = daemon->options,
                          .remote = {.client = daemon->client,
                                     .mirror = daemon->mirror,
                                     .lease = daemon->lease,
                                     .stepped_at = &daemon->status.stepped_at},
                          .snapshot = daemon->snapshot,
                          .policy = daemon->reload.policy,
                          .keeper = &daemon->keeper,
                          .chronicle = &daemon->chronicle,
                          .telemetry = daemon->status.telemetry,
                          .stop = &daemon->stop,
                          .number = ++daemon->cycles,
                          .dry_run = is_dry(daemon)};
    enter(daemon, PHASE_RUNNING, true);
    bool sent = false, done = cycle_run(&cycle, &sent, error);
    daemon->sweep_soon = sent && policy_read(daemon->reload.policy).steers_exactly;
    daemon->refreshed_at = sent ? 0 : daemon->refreshed_at;
    return done;
}

/* What is only looked at need not catch up with a long list. */
static bool run_once(struct daemon *daemon, struct error *error) {
    bool read = is_dry(daemon) ? kube_mirror_list(daemon->mirror, KUBE_CURRENT, error)
                               : kube_mirror_refresh(daemon->mirror, error);
    return (read || stop_requested(&daemon->stop)) && run_cycle(daemon, error);
}

static bool is_due(const struct daemon *daemon) {
    return leads(daemon) && clock_monotonic() >= daemon->next_cycle;
}

static void note_failure(struct daemon *daemon, const struct error *error) {
    if (stop_requested(&daemon->stop))
        return;
    double delay = clock_jitter(fmin(ldexp(1, daemon->failures++), LONGEST_RETRY_SECONDS));
    log_error(daemon->options->log, "%s; trying again in %s", error->message,
              duration_format(ceil(delay)).text);
    if (is_due(daemon))
        telemetry_count_cycle(daemon->status.telemetry, CYCLE_FAILED, NULL, 0);
    enter(daemon, PHASE_IDLE, leads(daemon));
    stop_sleep_until(&daemon->stop, clock_monotonic() + delay);
}

static void refresh(struct daemon *daemon) {
    struct error error = {0};
    if (!kube_mirror_refresh(daemon->mirror, &error)) {
        note_failure(daemon, &error);
        return;
    }
    if (daemon->failures > 0)
        log_info(daemon->options->log, "the cluster can be read again");
    daemon->failures = 0;
    daemon->refreshed_at = clock_monotonic();
}

/* Taints that were left behind, and replacements that are late, do not wait for the next cycle. */
static void sweep(struct daemon *daemon) {
    struct kube_remote remote = {.client = daemon->client, .mirror = daemon->mirror};
    struct observer observer = {.world = kube_remote_open(&remote, daemon->snapshot),
                                .log = daemon->options->log,
                                .telemetry = daemon->status.telemetry,
                                .chronicle = &daemon->chronicle};
    struct executor_audience audience = observer_audience(&observer);
    if (leads(daemon) && !is_dry(daemon))
        daemon->sweep_soon = executor_sweep(observer.world, &daemon->keeper, &audience);
    observer_finish(&observer, NULL);
    kube_remote_close(&remote);
}

static bool keep_vigil(struct daemon *daemon, double seconds, struct error *error) {
    struct kube_remote remote = {
        .client = daemon->client, .mirror = daemon->mirror, .stepped_at = &daemon->status.stepped_at};
    struct observer observer = {.world = kube_remote_open(&remote, daemon->snapshot),
                                .log = daemon->options->log,
                                .telemetry = daemon->status.telemetry};
    struct executor_input input = {
        .world = observer.world,
        .question = {.policy = daemon->reload.policy, .pulse = &daemon->stop.pulse},
        .log = observer.log,
        .audience = observer_audience(&observer),
        .keeper = &daemon->keeper};
    bool read = vigil_keep(&daemon->vigil, &input, seconds, error);
    kube_remote_close(&remote);
    return read;
}

/* A vigil cuts its watches short, so the last second is left for those that prove the snapshot current. */
static bool keep_up(struct daemon *daemon, double seconds, struct error *error) {
    double until = clock_monotonic() + seconds;
    bool watchful = leads(daemon) && !is_dry(daemon) && marks_count_cordons(daemon->snapshot) > 0;
    return (!watchful || keep_vigil(daemon, seconds - REFRESH_SECONDS, error)) &&
           kube_mirror_idle(daemon->mirror, (int)(watchful ? fmax(until - clock_monotonic(), 1) : seconds),
                            error);
}

static void idle(struct daemon *daemon, double seconds) {
    struct error error = {0};
    seconds = fmin(seconds, fmin(daemon->sweep_soon && leads(daemon) ? SWEEP_SECONDS : IDLE_SECONDS,
                                 daemon->options->stuck_after / 2));
    enter(daemon, PHASE_IDLE, leads(daemon));
    if (seconds < 1)
        stop_sleep_until(&daemon->stop, clock_monotonic() + seconds);
    else if (keep_up(daemon, seconds, &error))
        sweep(daemon);
    else
        note_failure(daemon, &error);
}

/* The next cycle is set before this one runs, so that no failure lets the limits be spent twice as often. */
static void begin_cycle(struct daemon *daemon) {
    struct error error = {0};
    daemon->next_cycle = clock_monotonic() + daemon->options->interval;
    if (!run_cycle(daemon, &error))
        log_error(daemon->options->log, "%s", error.message);
    malloc_trim(0);
}

static void follow_policy(struct daemon *daemon) {
    enum reload_result result = reload_apply(&daemon->reload);
    if (result != RELOAD_NOTHING)
        telemetry_count_reload(daemon->status.telemetry, result == RELOAD_LOADED);
    if (result == RELOAD_LOADED)
        adopt_policy(daemon);
}

static void step(struct daemon *daemon) {
    double now = clock_monotonic(), left = leads(daemon) ? daemon->next_cycle - now : INFINITY;
    bool sound = daemon->failures == 0 && kube_mirror_is_whole(daemon->mirror);
    if (reload_is_pending(&daemon->reload))
        stop_sleep_until(&daemon->stop, daemon->reload.next_look);
    else if (sound && left > REFRESH_SECONDS)
        idle(daemon, left - REFRESH_SECONDS);
    else if (!sound || now + fmax(left, 0) - daemon->refreshed_at > REFRESH_SECONDS)
        refresh(daemon);
    else if (left > 0)
        stop_sleep_until(&daemon->stop, daemon->next_cycle);
    else
        begin_cycle(daemon);
}

static void run_for_ever(struct daemon *daemon) {
    log_info(daemon->options->log, "running every %s%s", duration_format(daemon->options->interval).text,
             is_dry(daemon) ? ", as a dry run" : "");
    for (enter(daemon, PHASE_PREPARING, false); !daemon->stop.received;
         enter(daemon, PHASE_PREPARING, false)) {
        follow_policy(daemon);
        step(daemon);
    }
    log_info(daemon->options->log, "shutting down, on %s", stop_cause(&daemon->stop));
}

static bool start(struct daemon *daemon, struct error *error) {
    const struct daemon_options *options = daemon->options;
    struct kube_options kube = options->kube;
    kube.pulse = &daemon->stop.pulse;
    if (!reload_open(&daemon->reload, error) ||
        !(daemon->client = kube_client_open(options->pool, &kube, options->log, error)))
        return false;
    daemon->keeper = (struct keeper){.log = options->log,
                                     .marks = kube_client_is_in_pod(daemon->client) ||
                                              options->interval > 0 || options->readings.state_namespace};
    daemon->mirror = kube_mirror_new(daemon->client, daemon->snapshot);
    adopt_policy(daemon);
    size_t count = status_routes(&daemon->status, !options->hides_metrics, daemon->routes);
    if (has_webhook(options))
        daemon->routes[count] = webhook_route(&daemon->webhook);
    if (options->server.address)
        daemon->server = server_open(&options->server, daemon->routes, options->log, error);
    return daemon->server || !options->server.address;
}

static void finish(struct daemon *daemon) {
    struct kube_lease *lease = daemon->lease;
    daemon->lease = NULL;
    kube_lease_release(lease);
    server_close(daemon->server);
    kube_follower_free(daemon->follower);
    webhook_clear(&daemon->webhook);
    chronicle_clear(&daemon->chronicle);
    keeper_clear(&daemon->keeper);
    kube_mirror_free(daemon->mirror);
    kube_client_close(daemon->client);
    snapshot_abandon(daemon->snapshot);
    reload_clear(&daemon->reload);
    telemetry_free(daemon->status.telemetry);
    stop_close(&daemon->stop);
}

bool daemon_run(const struct daemon_options *options, struct error *error) {
    struct daemon daemon = {.options = options, .started_at = clock_monotonic()};
    if (!stop_open(&daemon.stop, attend, &daemon, error))
        return false;
    daemon.chronicle.keeper = &daemon.keeper;
    daemon.snapshot = snapshot_new(options->pool);
    daemon.status = (struct status){
        .telemetry = telemetry_new(), .stepped_at = daemon.started_at, .stuck_after = options->stuck_after};
    daemon.reload = (struct reload){.pool = options->pool,
                                    .log = options->log,
                                    .pulse = &daemon.stop.pulse,
                                    .request = options->policy_request,
                                    .follows = options->interval > 0,
                                    .lacks_webhook = !has_webhook(options) && !options->dry_run};
    bool done = start(&daemon, error);
    if (done && options->interval > 0)
        run_for_ever(&daemon);
    else if (done)
        done = run_once(&daemon, error);
    else
        done = stop_requested(&daemon.stop);
    finish(&daemon);
    return done;
}
