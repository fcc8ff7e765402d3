/* What a native library may do beside a sampler: block without a retry, and take signals. */
#define _GNU_SOURCE
#include <jni.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

JNIEXPORT jboolean JNICALL Java_Spin_isPollInterrupted(JNIEnv *env, jclass class) {
    (void)env, (void)class;
    return poll(NULL, 0, 1) < 0;
}

static void ignore(int number) { (void)number; }

JNIEXPORT void JNICALL Java_Spin_takeSignals(JNIEnv *env, jclass class) {
    (void)env, (void)class;
    for (int number = SIGRTMIN + 8; number < SIGRTMAX - 8; number++) signal(number, ignore);
}

/* Another profiler, whose signal comes to this thread at each tick, and so together with the sampler's. */
JNIEXPORT void JNICALL Java_Spin_startRival(JNIEnv *env, jclass class) {
    (void)env, (void)class;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    struct itimerspec often = {{0, 100000}, {0, 100000}};
    int timer;
    event._sigev_un._tid = syscall(SYS_gettid);
    signal(SIGPROF, ignore);
    syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer);
    syscall(SYS_timer_settime, timer, 0, &often, NULL);
}
