/* Finding the parameter types of extern "C" kernels, which neither their images nor their names give.
 *
 * The source is compiled once more, with templates after it that turn each kernel's types into numbers and
 * then fail. So the compiler stops after its front end, and its messages have the numbers. */
#ifndef POLYFAT_COMPILERS_TYPE_PROBE_H
#define POLYFAT_COMPILERS_TYPE_PROBE_H

#include "compilers/source.h"

/* Compiles the job's source with `questions` after it, and leaves the messages in the log of `probe`. */
typedef void pf_type_prober(const void *context, const char *questions, pf_source_job *probe);

/* Appends to the types of a job that has its image. A kernel that the compiler says nothing of gets none. */
pfat_status pf_probe_types(pf_source_job *job, pf_type_prober *prober, const void *context);

/* The same for a job of files, within its scratch folder. */
pfat_status pf_probe_types_of_files(pf_source_job *job, pfat_status (*recipe)(pf_source_job *job));

#endif
