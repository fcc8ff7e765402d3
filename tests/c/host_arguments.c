/* Makes the calls that its options list as `SLOT:KINDS,...`, with every capability, and prints each one's code.
 * Each letter of KINDS is an argument. A call whose kinds start with `!` is made at load, and any other in VMInit. */
#include <stdint.h>
#include <stdlib.h>

#include "host.h"

typedef jvmtiError (*Function)(jvmtiEnv *, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

static char calls[1 << 14];
static intptr_t values[128];

static void JNICALL never_called(void) { abort(); }

static void make_calls(jvmtiEnv *env, int is_at_load) {
    static jlong place[512];
    values['n'] = -1;
    values['s'] = (intptr_t) "text";
    values['p'] = (intptr_t)place;
    values['x'] = (intptr_t)never_called;
    for (char *call = calls, *kinds; *call; call = strchr(call, ',') + 1) {
        long slot = strtol(call, &kinds, 10);
        if ((*++kinds == '!') != is_at_load) continue;
        intptr_t with[5] = {0};
        for (int i = 0; kinds[is_at_load + i] != ','; i++) with[i] = values[(int)kinds[is_at_load + i]];
        memset(place, 0, sizeof place);
        Function function = ((const Function *)*env)[slot - 1];
        printf("%.*s -> %d\n", (int)strcspn(call, ","), call, function(env, with[0], with[1], with[2], with[3], with[4]));
        fflush(stdout);
    }
}

static void JNICALL vm_init(jvmtiEnv *env, JNIEnv *jni, jthread main) {
    jclass type = (*jni)->FindClass(jni, "java/lang/String");
    values['t'] = (intptr_t)main;
    values['c'] = (intptr_t)type;
    values['m'] = (intptr_t)(*jni)->GetMethodID(jni, type, "toString", "()Ljava/lang/String;");
    /* The small VM has neither groups nor fields, and the host looks only for null. */
    jvmtiThreadInfo info;
    (*env)->GetThreadInfo(env, main, &info);
    (*env)->Deallocate(env, (unsigned char *)info.name);
    values['g'] = info.thread_group ? (intptr_t)info.thread_group : 1;
    jint count;
    jfieldID *fields = NULL;
    values['f'] = (*env)->GetClassFields(env, type, &count, &fields) ? 1 : (intptr_t)fields[0];
    (*env)->Deallocate(env, (unsigned char *)fields);
    make_calls(env, 0);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    jvmtiEnv *env;
    jvmtiCapabilities all;
    jvmtiEventCallbacks callbacks = {.VMInit = vm_init};
    if (snprintf(calls, sizeof calls, "%s,", options) >= (int)sizeof calls || (*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION) ||
        (*env)->GetPotentialCapabilities(env, &all) || (*env)->AddCapabilities(env, &all) ||
        (*env)->SetEventCallbacks(env, &callbacks, sizeof callbacks) ||
        (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL)) {
        return JNI_ERR;
    }
    make_calls(env, 1);
    return JNI_OK;
}
