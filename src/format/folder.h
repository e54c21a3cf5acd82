/*
 * Names in a profile folder:
 *
 *     prof.out/modules/<module id>      copies of the user's own binaries, and of the vdso
 *     prof.out/<launch>/rank-00000.prof
 *     prof.out/<launch>/rank-00000.trace
 *     prof.out/<launch>/.*              the recorders' own business
 */
#ifndef RANKPROF_FORMAT_FOLDER_H
#define RANKPROF_FORMAT_FOLDER_H

#define FOLDER_DEFAULT "prof.out"
#define FOLDER_MODULES "modules"
#define FOLDER_RANK_PREFIX "rank-"
#define FOLDER_RANK_SUFFIX ".prof"
#define FOLDER_RANK_FORMAT FOLDER_RANK_PREFIX "%05u" FOLDER_RANK_SUFFIX
#define FOLDER_TRACE_SUFFIX ".trace"
#define FOLDER_TRACE_FORMAT FOLDER_RANK_PREFIX "%05u" FOLDER_TRACE_SUFFIX

#endif
