/* Completes a user event after a time. A Python thread cannot: an enqueue may block with the GIL held. */
#include <CL/cl.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

static pthread_t thread;
static sem_t stopped;
static struct timespec deadline;

static void *complete_at_deadline(void *event) {
    int failed;
    do failed = sem_timedwait(&stopped, &deadline);
    while (failed && errno == EINTR);
    if (failed) clSetUserEventStatus(event, CL_COMPLETE);
    return NULL;
}

/* One timer runs at a time. Both functions return 0 on success. */
int start_timer(cl_event event, int seconds) {
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return sem_init(&stopped, 0, 0) || pthread_create(&thread, NULL, complete_at_deadline, event);
}

int stop_timer(void) { return sem_post(&stopped) || pthread_join(thread, NULL) || sem_destroy(&stopped); }
