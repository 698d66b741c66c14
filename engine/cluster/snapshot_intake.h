/* Takes the documents of a file into a snapshot: objects, lists of them, and the header of a saved one. */
#ifndef EBBTIDE_CLUSTER_SNAPSHOT_INTAKE_H
#define EBBTIDE_CLUSTER_SNAPSHOT_INTAKE_H

#include "base/log.h"
#include "base/stream.h"
#include "cluster/snapshot.h"

/* Set the first four. The counts go on from file to file. */
struct snapshot_intake {
    struct snapshot *snapshot;
    struct log *log;
    const char *name; /* of the current file */
    bool in_folder;   /* nobody chose the file, so what is no object is passed over, and not refused */

    /* Only the end of a document says what its items are. They wait interned, as they will be stored. */
    struct {
        LIST_OF(struct snapshot_item);
    } items;
    size_t documents, objects, passed_over, pod_lists, event_lists;
    bool fault_is_placed; /* the sink refused something, and its message has the file and line */
};

struct stream_sink snapshot_intake_sink(struct snapshot_intake *intake);
void snapshot_intake_clear(struct snapshot_intake *intake);

/* Unless a file stated the cluster's version, takes the newest kubelet's, which no API server is older than.
 */
void snapshot_intake_infer_version(struct snapshot *snapshot);

#endif
