/* The least that any agent does for a tool, so its cost is the JVM's own. The option picks the tool:
 *   alloc    takes the stack of each allocation sample, and drops it
 *   perfmap  has the events for compiled code sent to empty callbacks
 */
#include <jvmti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* JVMTI dictates the parameters of a callback. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static atomic_long events;

static void JNICALL on_sample(jvmtiEnv *ti, JNIEnv *jni, jthread thread, jobject object, jclass class, jlong size) {
    jvmtiFrameInfo frames[1000];
    jint count;
    if ((*ti)->GetStackTrace(ti, thread, 0, 1000, frames, &count) == JVMTI_ERROR_NONE) events++;
}

static void JNICALL on_code(jvmtiEnv *ti, jmethodID method, jint size, const void *code, jint length,
                            const jvmtiAddrLocationMap *map, const void *info) {
    events++;
}

static void JNICALL on_stub(jvmtiEnv *ti, const char *name, const void *code, jint size) {}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *tool, void *reserved) {
    jvmtiEnv *ti;
    if (tool == NULL || (*vm)->GetEnv(vm, (void **)&ti, JVMTI_VERSION) != JNI_OK) return JNI_ERR;
    int is_alloc = strcmp(tool, "alloc") == 0;
    jvmtiCapabilities capabilities = {.can_generate_sampled_object_alloc_events = is_alloc,
                                      .can_generate_compiled_method_load_events = !is_alloc};
    jvmtiEventCallbacks callbacks = {
        .SampledObjectAlloc = on_sample, .CompiledMethodLoad = on_code, .DynamicCodeGenerated = on_stub};
    jvmtiEvent event = is_alloc ? JVMTI_EVENT_SAMPLED_OBJECT_ALLOC : JVMTI_EVENT_COMPILED_METHOD_LOAD;
    int failed = (*ti)->AddCapabilities(ti, &capabilities) ||
                 (*ti)->SetEventCallbacks(ti, &callbacks, sizeof callbacks) ||
                 (*ti)->SetEventNotificationMode(ti, JVMTI_ENABLE, event, NULL) ||
                 (*ti)->SetEventNotificationMode(ti, !is_alloc, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    return failed ? JNI_ERR : JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) { printf("events=%ld\n", atomic_load(&events)); }
