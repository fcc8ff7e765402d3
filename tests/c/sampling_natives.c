/* What a native library may do beside a sampler: block without a retry, and take signals. */
#include <jni.h>
#include <poll.h>
#include <signal.h>

JNIEXPORT jboolean JNICALL Java_Spin_isPollInterrupted(JNIEnv *env, jclass class) {
    (void)env, (void)class;
    return poll(NULL, 0, 1) < 0;
}

static void ignore(int number) { (void)number; }

JNIEXPORT void JNICALL Java_Spin_takeSignals(JNIEnv *env, jclass class) {
    (void)env, (void)class;
    for (int number = SIGRTMIN + 8; number < SIGRTMAX - 8; number++) signal(number, ignore);
}
