/* nvcc's host compiler brings this header, and clang has it only with its own OpenMP library. Without that,
 * these declarations let the host code around a kernel parse. */
#if __has_include_next(<omp.h>)
#include_next <omp.h>
#elif !defined(POLYFAT_CUDA_OMP_H)
#define POLYFAT_CUDA_OMP_H

typedef struct {
    int opaque;
} omp_lock_t;

extern "C" {
int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int omp_get_thread_limit(void);
int omp_get_num_procs(void);
int omp_in_parallel(void);
void omp_set_num_threads(int count);
void omp_set_dynamic(int on);
void omp_set_nested(int on);
double omp_get_wtime(void);
double omp_get_wtick(void);
void omp_init_lock(omp_lock_t *lock);
void omp_destroy_lock(omp_lock_t *lock);
void omp_set_lock(omp_lock_t *lock);
void omp_unset_lock(omp_lock_t *lock);
int omp_test_lock(omp_lock_t *lock);
}

#endif
