/* Plays a HotSpot that reads a freed table: the first answer for the depth 77, or the frame 2, has a wild method id.
 * So has the first event for an ArithmeticException. */
#include <string.h>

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

static jvmtiEventException real_exception;

static void JNICALL exception(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method, jlocation location,
                              jobject thrown, jmethodID catcher, jlocation catch_location) {
    static int count;
    char *name = NULL;
    jvmtiError error = (*own)->GetClassSignature(own, (*jni)->GetObjectClass(jni, thrown), &name, NULL);
    int is_chosen = name != NULL && strcmp(name, "Ljava/lang/ArithmeticException;") == 0;
    (*own)->Deallocate(own, (unsigned char *)name);
    spoil(error, is_chosen, &count, &method);
    real_exception(env, jni, thread, method, location, thrown, count == 1 && is_chosen ? method : catcher, catch_location);
}

static jvmtiError JNICALL set_callbacks(jvmtiEnv *env, const jvmtiEventCallbacks *callbacks, jint size) {
    if (callbacks == NULL || callbacks->Exception == NULL) {
        return (*own)->SetEventCallbacks(env, callbacks, size);
    }
    jvmtiEventCallbacks changed = *callbacks;
    real_exception = changed.Exception;
    changed.Exception = exception;
    return (*own)->SetEventCallbacks(env, &changed, sizeof changed);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    if (interpose(vm) != JNI_OK) {
        return JNI_ERR;
    }
    functions.GetStackTrace = trace;
    functions.GetFrameLocation = frame;
    functions.GetThreadListStackTraces = list;
    functions.SetEventCallbacks = set_callbacks;
    return JNI_OK;
}
