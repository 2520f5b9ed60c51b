/* Threads that wait by spinning only briefly, since a laptop has other things to do. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core.h"

enum { SPINS = 1500 }; /* Some tens of microseconds, which spans the gaps within a pass. */

struct Crew {
    Task *task;
    void *job;
    int count;
    atomic_int unclaimed, unfinished, asleep, hired;
    atomic_bool stopping;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int helpers;
    pthread_t threads[];
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static bool has_work(Crew *crew) { return crew->unclaimed > 0 || crew->stopping; }

static bool is_finished(Crew *crew) { return crew->unfinished == 0; }

static void wait_until(Crew *crew, bool (*ready)(Crew *)) {
    for (int spin = 0; spin < SPINS; spin++) {
        if (ready(crew)) return;
        relax();
    }
    pthread_mutex_lock(&crew->lock);
    crew->asleep++;
    while (!ready(crew)) pthread_cond_wait(&crew->changed, &crew->lock);
    crew->asleep--;
    pthread_mutex_unlock(&crew->lock);
}

static void wake(Crew *crew) {
    if (!crew->asleep) return;
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

/* The job is read only after a claim, which keeps it from being replaced. */
static void take_tasks(Crew *crew, int thread) {
    for (int left = crew->unclaimed; left > 0;) {
        if (!atomic_compare_exchange_weak(&crew->unclaimed, &left, left - 1)) continue;
        crew->task(crew->job, crew->count - left, thread);
        if (--crew->unfinished == 0 && thread) wake(crew);
        left = crew->unclaimed;
    }
}

static void *help(void *shared) {
    Crew *crew = shared;
    int thread = ++crew->hired;
    while (!crew->stopping) {
        take_tasks(crew, thread);
        wait_until(crew, has_work);
    }
    return NULL;
}

Crew *crew_start(int threads) {
    Crew *crew = calloc(1, sizeof *crew + threads * sizeof(pthread_t));
    if (!crew) return NULL;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->changed, NULL);
    /* If the system refuses a thread, the others do its share. */
    while (crew->helpers < threads - 1 &&
           pthread_create(&crew->threads[crew->helpers], NULL, help, crew) == 0)
        crew->helpers++;
    return crew;
}

void crew_run(Crew *crew, Task *task, void *job, int count) {
    if (count == 1) {
        task(job, 0, 0);
        return;
    }
    crew->task = task, crew->job = job, crew->count = count;
    crew->unfinished = count;
    crew->unclaimed = count;
    wake(crew);
    take_tasks(crew, 0);
    wait_until(crew, is_finished);
}

void crew_stop(Crew *crew) {
    crew->stopping = true;
    wake(crew);
    for (int i = 0; i < crew->helpers; i++) pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}
