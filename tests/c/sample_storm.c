/* An agent that fires the process's thread timers 14,000 times a second, which the kernel does only at its ticks.
 * It sends what a timer sends, to the threads that /proc/self/timers names. */
#define _GNU_SOURCE
#include <jvmti.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MOST 256

/* With any option, all threads make way for the sampler's: a sample for which that has made no room is not walked. */
static int makes_way;

struct timer {
    int signal, thread;
    void *value;
};

/* Those that run, and one in four of the others. One that has not kept up would never get back to its own code. */
static int is_wanted(int thread, unsigned round) {
    char path[64], line[256], state = 0;
    unsigned long long pending = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/status", thread);
    FILE *status = fopen(path, "r");
    while (status && fgets(line, sizeof line, status)) {
        if (makes_way && strncmp(line, "Name:", 5) == 0 && !strstr(line, "jvmti-sampler"))
            setpriority(PRIO_PROCESS, thread, 10);
        sscanf(line, "State: %c", &state);
        sscanf(line, "SigPnd: %llx", &pending);
    }
    if (status) fclose(status);
    return pending == 0 && (state == 'R' || (round + thread) % 4 == 0);
}

static int list(struct timer *timers, unsigned round) {
    FILE *file = fopen("/proc/self/timers", "r");
    char line[256];
    int count = 0;
    while (file && count < MOST && fgets(line, sizeof line, file)) {
        struct timer *next = &timers[count];
        sscanf(line, "signal: %d/%p", &next->signal, &next->value);
        if (sscanf(line, "notify: signal/tid.%d", &next->thread) == 1)
            count += is_wanted(next->thread, round);
    }
    if (file) fclose(file);
    return count;
}

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void *storm(void *unused) {
    struct timer timers[MOST];
    long long due = now();
    for (unsigned round = 0;; round++) {
        int count = list(timers, round);
        if (count == 0) usleep(1000);
        /* On a busy machine it makes up for as much as a second. */
        if (due < now() - 1000000000) due = now() - 1000000000;
        for (unsigned shot = 0; count > 0 && shot < 200; shot++) {
            due += 70000;
            struct timespec until = {due / 1000000000, due % 1000000000};
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
            struct timer *timer = &timers[(round + shot) % count];
            siginfo_t info = {.si_signo = timer->signal, .si_code = SI_TIMER};
            info.si_value.sival_ptr = timer->value;
            syscall(SYS_rt_tgsigqueueinfo, getpid(), timer->thread, timer->signal, &info);
        }
    }
    return unused;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)vm, (void)reserved;
    makes_way = options != NULL && *options != 0;
    pthread_t thread;
    return pthread_create(&thread, NULL, storm, NULL);
}
