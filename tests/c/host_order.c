/* Prints who runs when, if VMInit starts an agent thread and waits for it, and who ends the VM. */
#include <stdlib.h>

#include "host.h"

#define AGENT_THREAD "JVMTI_THREAD-Test1919"

typedef struct {
    jrawMonitorID monitor;
    int has_run;
} State;

static void check(jvmtiError error) {
    if (error != JVMTI_ERROR_NONE) {
        fprintf(stderr, "error %d\n", error);
        abort();
    }
}

static State *lock(jvmtiEnv *env) {
    void *state;
    check((*env)->GetEnvironmentLocalStorage(env, &state));
    check((*env)->RawMonitorEnter(env, ((State *)state)->monitor));
    return state;
}

static void record(jvmtiEnv *env, const char *what) {
    jvmtiThreadInfo info;
    jvmtiError error = (*env)->GetThreadInfo(env, NULL, &info);
    if (error == JVMTI_ERROR_WRONG_PHASE) return;
    check(error);
    if (!strcmp(info.name, "main") || !strcmp(info.name, AGENT_THREAD) || !strcmp(info.name, "DestroyJavaVM")) {
        printf("%s: %s\n", what, info.name);
        fflush(stdout);
    }
    (*env)->Deallocate(env, (unsigned char *)info.name);
}

static void JNICALL body(jvmtiEnv *env, JNIEnv *jni, void *argument) {
    (void)jni;
    State *state = lock(env);
    record(env, argument);
    state->has_run = 1;
    check((*env)->RawMonitorNotify(env, state->monitor));
    check((*env)->RawMonitorExit(env, state->monitor));
}

static void JNICALL thread_start(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    (void)jni, (void)thread;
    record(env, "ThreadStart");
}

static void JNICALL vm_death(jvmtiEnv *env, JNIEnv *jni) {
    (void)jni;
    record(env, "VMDeath");
}

static void JNICALL vm_init(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    (void)thread;
    record(env, "VMInit");
    /* Entered twice, since a wait must release and restore every entry. */
    lock(env);
    State *state = lock(env);
    check((*env)->RunAgentThread(env, new_thread(jni, AGENT_THREAD), body, "Test1919AgentThread", 5));
    while (!state->has_run) check((*env)->RawMonitorWait(env, state->monitor, 0));
    check((*env)->RawMonitorExit(env, state->monitor));
    check((*env)->RawMonitorExit(env, state->monitor));
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    static State state;
    jvmtiEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION) != JNI_OK) return JNI_ERR;
    jvmtiEventCallbacks callbacks = {.VMInit = vm_init, .ThreadStart = thread_start, .VMDeath = vm_death};
    check((*env)->CreateRawMonitor(env, "order", &state.monitor));
    check((*env)->SetEnvironmentLocalStorage(env, &state));
    check((*env)->SetEventCallbacks(env, &callbacks, sizeof callbacks));
    check((*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL));
    check((*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, NULL));
    check((*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL));
    return JNI_OK;
}
