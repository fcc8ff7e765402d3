/* Watches SetEventNotificationMode for the agents loaded after it, and tells the class `Agent` what it saw. */
#include <jvmti.h>
#include <stdio.h>

enum { FIRST = 40, EVENTS = 60 };

static const struct JNIInvokeInterface_ *real;
static struct JNIInvokeInterface_ invoke;
static struct jvmtiInterface_1_ functions;
/* Its tag on a thread has a bit for each event that is on for that thread. */
static jvmtiEnv *own;
/* Odd while the event is on for all threads. */
static int flips[EVENTS];

static jvmtiError JNICALL set_mode(jvmtiEnv *env, jvmtiEventMode mode, jvmtiEvent event, jthread thread, ...) {
    jvmtiError error = (*own)->SetEventNotificationMode(env, mode, event, thread);
    int index = (int)event - FIRST, was_on;
    if (error != JVMTI_ERROR_NONE) {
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

static jint JNICALL get_env(JavaVM *vm, void **out, jint version) {
    jint status = real->GetEnv(vm, out, version);
    if (status == JNI_OK && (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI) {
        *(jvmtiEnv *)*out = &functions;
    }
    return status;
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
    if ((*vm)->GetEnv(vm, (void **)&own, JVMTI_VERSION_1_2) != JNI_OK || (*own)->AddCapabilities(own, &tags)) {
        return JNI_ERR;
    }
    functions = **own;
    functions.SetEventNotificationMode = set_mode;
    real = *vm;
    invoke = *real;
    invoke.GetEnv = get_env;
    *vm = &invoke;
    return JNI_OK;
}
