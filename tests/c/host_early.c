/* Prints which of four environments get VMStart when, and a class hook in the primordial phase. Then prints what the
 * VM says of ClassUnload, and one such event. It needs JDK 11. */
#include <stdarg.h>

#include "host.h"

#define SAY(...) (printf(__VA_ARGS__), fflush(stdout))
#define FREE(memory) (*env)->Deallocate(env, (unsigned char *)(memory))

static struct {
    const char *name;
    jvmtiCapabilities wanted;
    int has_primordial_hook;
    jvmtiEnv *env;
} all[] = {
    {.name = "all classes", .wanted = {.can_generate_all_class_hook_events = 1}},
    {.name = "early hook", .wanted = {.can_generate_early_class_hook_events = 1}},
    {.name = "early start", .wanted = {.can_generate_early_vmstart = 1}},
    {.name = "both hooks", .wanted = {.can_generate_all_class_hook_events = 1, .can_generate_early_class_hook_events = 1}},
};

#define EACH(i) for (size_t i = 0; i < sizeof all / sizeof *all; i++)

static void JNICALL vm_start(jvmtiEnv *env, JNIEnv *jni) {
    (void)jni;
    EACH(i) if (all[i].env == env) SAY("> VMStart: %s\n", all[i].name);
}

static void JNICALL hook(jvmtiEnv *env, JNIEnv *jni, jclass old, jobject loader, const char *name, jobject domain,
                         jint length, const unsigned char *data, jint *new_length, unsigned char **new_data) {
    (void)jni, (void)old, (void)loader, (void)name, (void)domain, (void)length, (void)data;
    (void)new_length, (void)new_data;
    jvmtiPhase phase;
    if ((*env)->GetPhase(env, &phase) || phase != JVMTI_PHASE_PRIMORDIAL) return;
    EACH(i) if (all[i].env == env && !all[i].has_primordial_hook++) SAY("> primordial hook: %s\n", all[i].name);
}

static void JNICALL unloaded(jvmtiEnv *env, ...) {
    va_list rest;
    va_start(rest, env);
    (void)va_arg(rest, JNIEnv *);
    const char *name = va_arg(rest, const char *);
    va_end(rest);
    if (!strcmp(name, "Extensions$Doomed")) SAY("> unloaded %s\n", name);
}

static void follow_unloads(jvmtiEnv *env) {
    jint count = 0;
    jvmtiExtensionEventInfo *events = NULL;
    (*env)->GetExtensionEvents(env, &count, &events);
    for (jvmtiExtensionEventInfo *event = events; event < events + count; event++) {
        jint index = event->extension_event_index;
        if (!strcmp(event->id, "com.sun.hotspot.events.ClassUnload")) {
            SAY("> event %d takes %d: %d, %d\n", index, event->param_count, event->params[0].base_type, event->params[1].base_type);
            SAY("> callback: %d\n", (*env)->SetExtensionEventCallback(env, index, unloaded));
            SAY("> mode: %d\n", (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, index, NULL));
        }
        for (int i = 0; i < event->param_count; i++) FREE(event->params[i].name);
        FREE(event->params), FREE(event->id), FREE(event->short_description);
    }
    FREE(events);
    SAY("> callback of no extension: %d\n", (*env)->SetExtensionEventCallback(env, JVMTI_EVENT_VM_INIT, unloaded));
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    jvmtiEventCallbacks callbacks = {.VMStart = vm_start, .ClassFileLoadHook = hook};
    EACH(i) {
        if ((*vm)->GetEnv(vm, (void **)&all[i].env, JVMTI_VERSION)) return JNI_ERR;
        jvmtiEnv *env = all[i].env;
        if ((*env)->AddCapabilities(env, &all[i].wanted) || (*env)->SetEventCallbacks(env, &callbacks, sizeof callbacks) ||
            (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_VM_START, NULL) ||
            (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL)) {
            return JNI_ERR;
        }
    }
    follow_unloads(all[0].env);
    return JNI_OK;
}
