/* Prints its options, and then a word for each event of a short run. */
#include "host.h"

static void JNICALL vm_start(jvmtiEnv *env, JNIEnv *jni) { (void)env, (void)jni, printf(" start"); }
static void JNICALL collection(jvmtiEnv *env) { (void)env, printf(" gc"); }

#define THREAD_EVENT(name)                                                 \
    static void JNICALL name(jvmtiEnv *env, JNIEnv *jni, jthread thread) { \
        (void)env, (void)jni, (void)thread, printf(" " #name);             \
    }
THREAD_EVENT(init)
THREAD_EVENT(thread_start)
THREAD_EVENT(thread_end)

static void show(jvmtiEnv *env, char *text) {
    printf(" %s", text);
    (*env)->Deallocate(env, (unsigned char *)text);
}

static void JNICALL vm_death(jvmtiEnv *env, JNIEnv *jni) {
    (void)jni, printf(" death in");
    jvmtiThreadInfo info;
    if ((*env)->GetThreadInfo(env, NULL, &info) == JVMTI_ERROR_NONE) show(env, info.name);
}

static void JNICALL class_load(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass type) {
    (void)jni, (void)thread;
    char *name;
    if ((*env)->GetClassSignature(env, type, &name, NULL) == JVMTI_ERROR_NONE) show(env, name);
}

static void JNICALL entry(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method) {
    (void)jni, (void)thread;
    char *name;
    if ((*env)->GetMethodName(env, method, &name, NULL, NULL) == JVMTI_ERROR_NONE) show(env, name);
}

static void JNICALL allocation(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object, jclass type, jlong size) {
    (void)env, (void)jni, (void)thread, (void)object, (void)type;
    printf(" %ld", (long)size);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    jvmtiEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION) != JNI_OK) return JNI_ERR;
    jvmtiCapabilities wanted = {.can_generate_method_entry_events = 1,
                                .can_generate_vm_object_alloc_events = 1,
                                .can_generate_garbage_collection_events = 1};
    jvmtiEventCallbacks callbacks = {.VMStart = vm_start,         .VMInit = init,
                                     .ThreadStart = thread_start, .ClassLoad = class_load,
                                     .MethodEntry = entry,        .VMObjectAlloc = allocation,
                                     .ThreadEnd = thread_end,     .GarbageCollectionFinish = collection,
                                     .VMDeath = vm_death};
    if ((*env)->AddCapabilities(env, &wanted) || (*env)->SetEventCallbacks(env, &callbacks, sizeof callbacks)) {
        return JNI_ERR;
    }
    /* Those that need another capability are refused. */
    for (int event = JVMTI_MIN_EVENT_TYPE_VAL; event <= JVMTI_MAX_EVENT_TYPE_VAL; event++) {
        (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, event, NULL);
    }
    printf("%s:", options ? options : "no options");
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) { (void)vm, printf(" unload\n"); }
