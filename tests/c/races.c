/* Makes a race happen every time: `Races.meanwhile` runs after an agent's checks, just before its call gets to the JVM. */
#include "interpose.h"

static JavaVM *java;

static void meanwhile(void) {
    JNIEnv *jni;
    (*java)->GetEnv(java, (void **)&jni, JNI_VERSION_1_6);
    jclass races = (*jni)->FindClass(jni, "Races");
    (*jni)->CallStaticVoidMethod(jni, races, (*jni)->GetStaticMethodID(jni, races, "meanwhile", "()V"));
    if ((*jni)->ExceptionCheck(jni)) {
        (*jni)->ExceptionDescribe(jni);
    }
    (*jni)->DeleteLocalRef(jni, races);
}

static jvmtiError JNICALL variables(jvmtiEnv *env, jmethodID method, jint *count, jvmtiLocalVariableEntry **table) {
    meanwhile();
    return (*own)->GetLocalVariableTable(env, method, count, table);
}

static jvmtiError JNICALL instances(jvmtiEnv *env, jclass class, jvmtiHeapObjectFilter filter,
                                    jvmtiHeapObjectCallback callback, const void *data) {
    meanwhile();
    return (*own)->IterateOverInstancesOfClass(env, class, filter, callback, data);
}

static jvmtiError JNICALL heap(jvmtiEnv *env, jint filter, jclass class, const jvmtiHeapCallbacks *callbacks,
                               const void *data) {
    meanwhile();
    return (*own)->IterateThroughHeap(env, filter, class, callbacks, data);
}

static jvmtiError JNICALL references(jvmtiEnv *env, jint filter, jclass class, jobject start,
                                     const jvmtiHeapCallbacks *callbacks, const void *data) {
    meanwhile();
    return (*own)->FollowReferences(env, filter, class, start, callbacks, data);
}

/* The agent's own checks ask for other depths. */
static jvmtiError JNICALL frames(jvmtiEnv *env, jthread thread, jint start, jint depth, jvmtiFrameInfo *room,
                                 jint *count) {
    if (depth == 77) {
        meanwhile();
    }
    return (*own)->GetStackTrace(env, thread, start, depth, room, count);
}

static jvmtiError JNICALL breakpoint(jvmtiEnv *env, jmethodID method, jlocation location) {
    meanwhile();
    return (*own)->SetBreakpoint(env, method, location);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    java = vm;
    if (interpose(vm) != JNI_OK) {
        return JNI_ERR;
    }
    functions.GetLocalVariableTable = variables;
    functions.IterateOverInstancesOfClass = instances;
    functions.IterateThroughHeap = heap;
    functions.FollowReferences = references;
    functions.GetStackTrace = frames;
    functions.SetBreakpoint = breakpoint;
    return JNI_OK;
}
