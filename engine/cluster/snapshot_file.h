/* Snapshots in files: what kubectl prints, and what `ebbtide snapshot` saves. */
#ifndef EBBTIDE_CLUSTER_SNAPSHOT_FILE_H
#define EBBTIDE_CLUSTER_SNAPSHOT_FILE_H

#include "base/log.h"
#include "cluster/snapshot.h"

/* The version of the saved form, which a reader refuses if it is higher than its own. */
enum {
    SNAPSHOT_FILE_FORMAT = 1
};

/* Adds the objects of a JSON or YAML file, which may be gzipped, or of a folder of them; "-" is standard
 * input. Fails with ERROR_INPUT, naming the file and line, and the snapshot must then not be planned on. */
bool snapshot_file_read(struct snapshot *snapshot, const char *path, struct log *log, struct error *error);

/* Writes a List that also records the time, the version and the kinds that were read. It leaves out nothing:
 * see cluster/redaction.h. Callers check ferror(). */
void snapshot_file_write(const struct snapshot *snapshot, FILE *out);

#endif
