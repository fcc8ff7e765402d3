/* Watches SetEventNotificationMode for the agents loaded after it, and tells the class `Agent` what it saw. */
#include <stdio.h>

#include "interpose.h"

enum { FIRST = 40, EVENTS = 60 };

/* The agent's environment. Those that the framework makes for itself come later, and have switches of their own. */
static jvmtiEnv *watched;

/* Odd while the event is on for all threads. */
static int flips[EVENTS];

/* Our own tag on a thread has a bit for each event that is on for that thread. */
static jvmtiError JNICALL set_mode(jvmtiEnv *env, jvmtiEventMode mode, jvmtiEvent event, jthread thread, ...) {
    jvmtiError error = (*own)->SetEventNotificationMode(env, mode, event, thread);
    int index = (int)event - FIRST, was_on;
    if (watched == NULL) {
        watched = env;
    }
    if (error != JVMTI_ERROR_NONE || env != watched) {
        return error;
    }
    if (thread == NULL) {
        was_on = __atomic_fetch_add(&flips[index], 1, __ATOMIC_SEQ_CST) & 1;
    } else {
        jlong tag = 0;
        (*own)->GetTag(own, thread, &tag);
        (*own)->SetTag(own, thread, tag ^ ((jlong)1 << index));
        was_on = (tag >> index) & 1;
    }
    if (was_on == (mode == JVMTI_ENABLE)) {
        fprintf(stderr, "spy: event %d was set to %d twice\n", (int)event, (int)mode);
    }
    return error;
}

JNIEXPORT jint JNICALL Java_Agent_flips(JNIEnv *jni, jclass agent, jint event) {
    (void)jni, (void)agent;
    return __atomic_load_n(&flips[event - FIRST], __ATOMIC_SEQ_CST);
}

JNIEXPORT jboolean JNICALL Java_Agent_isOnFor(JNIEnv *jni, jclass agent, jint event, jthread thread) {
    jlong tag = 0;
    (void)jni, (void)agent;
    (*own)->GetTag(own, thread, &tag);
    return (tag >> (event - FIRST)) & 1;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities tags = {.can_tag_objects = 1};
    (void)options, (void)reserved;
    if (interpose(vm) != JNI_OK || (*own)->AddCapabilities(own, &tags)) {
        return JNI_ERR;
    }
    functions.SetEventNotificationMode = set_mode;
    return JNI_OK;
}
