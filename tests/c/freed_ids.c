/* Plays a HotSpot that reads a freed table: the first answer for the depth 77, or the frame 2, has a wild method id. */
#include "interpose.h"

static void spoil(jvmtiError error, int is_chosen, int *count, jmethodID *method) {
    if (error == JVMTI_ERROR_NONE && is_chosen && ++*count == 1) {
        *method = (jmethodID)8;
    }
}

static jvmtiError JNICALL trace(jvmtiEnv *env, jthread thread, jint start, jint depth, jvmtiFrameInfo *frames, jint *found) {
    static int count;
    jvmtiError error = (*own)->GetStackTrace(env, thread, start, depth, frames, found);
    spoil(error, depth == 77, &count, &frames->method);
    return error;
}

static jvmtiError JNICALL frame(jvmtiEnv *env, jthread thread, jint depth, jmethodID *method, jlocation *location) {
    static int count;
    jvmtiError error = (*own)->GetFrameLocation(env, thread, depth, method, location);
    spoil(error, depth == 2, &count, method);
    return error;
}

static jvmtiError JNICALL list(jvmtiEnv *env, jint length, const jthread *threads, jint depth, jvmtiStackInfo **stacks) {
    static int count;
    jvmtiError error = (*own)->GetThreadListStackTraces(env, length, threads, depth, stacks);
    if (error == JVMTI_ERROR_NONE && length == 1 && depth == 77) {
        spoil(error, 1, &count, &(*stacks)->frame_buffer->method);
    }
    return error;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    if (interpose(vm) != JNI_OK) {
        return JNI_ERR;
    }
    functions.GetStackTrace = trace;
    functions.GetFrameLocation = frame;
    functions.GetThreadListStackTraces = list;
    return JNI_OK;
}
