/* Plays a HotSpot that reads a freed table: the first answer for the depth 77, or the frame 2, has a wild method id.
 * So has the first event for an ArithmeticException, and each for the code of `hot` or for the binding of `lonely`. */
#include <string.h>

#include "interpose.h"
/* It needs the types of JNI. */
#include <jvmticmlr.h>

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

static int is_named(jmethodID method, const char *wanted) {
    char *name = NULL;
    (*own)->GetMethodName(own, method, &name, NULL, NULL);
    int is_it = name != NULL && strcmp(name, wanted) == 0;
    (*own)->Deallocate(own, (unsigned char *)name);
    return is_it;
}

static jvmtiEventCompiledMethodLoad real_load;
static jvmtiEventNativeMethodBind real_bind;

static void JNICALL load(jvmtiEnv *env, jmethodID method, jint size, const void *code, jint length,
                         const jvmtiAddrLocationMap *map, const void *info) {
    /* This one can be read, and what it points to. */
    static const char text[256] = "no method, though long enough for each field of one";
    static const void *const readable = text;
    const jvmtiCompiledMethodLoadInlineRecord *record = info;
    int is_chosen = is_named(method, "hot");
    for (int i = 0; is_chosen && record != NULL && i < record->numpcs; i++) {
        record->pcinfo[i].methods[0] = (jmethodID)&readable;
    }
    real_load(env, is_chosen ? (jmethodID)8 : method, size, code, length, map, info);
}

static void JNICALL bind_native(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method, void *address, void **out) {
    real_bind(env, jni, thread, is_named(method, "lonely") ? (jmethodID)9 : method, address, out);
}

static jvmtiError JNICALL set_callbacks(jvmtiEnv *env, const jvmtiEventCallbacks *callbacks, jint size) {
    if (callbacks == NULL) {
        return (*own)->SetEventCallbacks(env, callbacks, size);
    }
    jvmtiEventCallbacks changed = *callbacks;
    if (changed.Exception != NULL) {
        real_exception = changed.Exception, changed.Exception = exception;
    }
    if (changed.CompiledMethodLoad != NULL) {
        real_load = changed.CompiledMethodLoad, changed.CompiledMethodLoad = load;
    }
    if (changed.NativeMethodBind != NULL) {
        real_bind = changed.NativeMethodBind, changed.NativeMethodBind = bind_native;
    }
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
