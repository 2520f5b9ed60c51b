/* Threads that wait by spinning only briefly, since a laptop has other things to do. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core.h"

enum { SPINS = 1500 }; /* Some tens of microseconds, which spans the gaps within a pass. */

struct ThreadPool {
    Task *task;
    void *job;
    int count;
    atomic_int unclaimed, unfinished, asleep, started;
    atomic_bool stopping;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int workers;
    pthread_t threads[];
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static bool has_work(ThreadPool *pool) { return pool->unclaimed > 0 || pool->stopping; }

static bool is_finished(ThreadPool *pool) { return pool->unfinished == 0; }

static void wait_until(ThreadPool *pool, bool (*ready)(ThreadPool *)) {
    for (int spin = 0; spin < SPINS; spin++) {
        if (ready(pool)) return;
        relax();
    }
    pthread_mutex_lock(&pool->lock);
    pool->asleep++;
    while (!ready(pool)) pthread_cond_wait(&pool->changed, &pool->lock);
    pool->asleep--;
    pthread_mutex_unlock(&pool->lock);
}

static void wake(ThreadPool *pool) {
    if (!pool->asleep) return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

/* The job is read only after a claim, which keeps it from being replaced. */
static void take_tasks(ThreadPool *pool, int thread) {
    for (int left = pool->unclaimed; left > 0;) {
        if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1)) continue;
        pool->task(pool->job, pool->count - left, thread);
        if (--pool->unfinished == 0 && thread) wake(pool);
        left = pool->unclaimed;
    }
}

static void *work(void *shared) {
    ThreadPool *pool = shared;
    int thread = ++pool->started;
    while (!pool->stopping) {
        take_tasks(pool, thread);
        wait_until(pool, has_work);
    }
    return NULL;
}

ThreadPool *pool_start(int threads) {
    ThreadPool *pool = calloc(1, sizeof *pool + threads * sizeof(pthread_t));
    if (!pool) return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    /* If the system refuses a thread, the others do its share. */
    while (pool->workers < threads - 1 &&
           pthread_create(&pool->threads[pool->workers], NULL, work, pool) == 0)
        pool->workers++;
    return pool;
}

void pool_run(ThreadPool *pool, Task *task, void *job, int count) {
    if (count == 1) {
        task(job, 0, 0);
        return;
    }
    pool->task = task, pool->job = job, pool->count = count;
    pool->unfinished = count;
    pool->unclaimed = count;
    wake(pool);
    take_tasks(pool, 0);
    wait_until(pool, is_finished);
}

void pool_stop(ThreadPool *pool) {
    pool->stopping = true;
    wake(pool);
    for (int i = 0; i < pool->workers; i++) pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
