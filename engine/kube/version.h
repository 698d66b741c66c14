/* Learns the API server's version beside other requests, and again now and then, since clusters are upgraded.
 * No failure of it fails anything: the snapshot keeps what it knew. */
#ifndef EBBTIDE_KUBE_VERSION_H
#define EBBTIDE_KUBE_VERSION_H

#include "cluster/snapshot.h"
#include "kube/transfer.h"

/* Starts as all zeroes. */
struct version_inquiry {
    struct transfer transfer;
    double due_at;
};

/* Queues `transfer` if it is time to ask. */
void version_queue(struct version_inquiry *inquiry);
/* After transfers_run(), puts the answer into the snapshot, if one came. Unless that `ran`, it is due again
 * at once: the outage may be the upgrade. */
void version_settle(struct version_inquiry *inquiry, struct kube_client *client, struct snapshot *snapshot,
                    bool ran);

#endif
