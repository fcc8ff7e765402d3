/* Calls JVMTI functions with zeros for arguments in each phase, and prints `SITUATION.SLOT=ERROR`.
 * The options list the functions as `SLOT:CAPABILITY_BIT,...`, with -1 for no capability. */
#include <jvmti.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FUNCTIONS 512
#define SITUATIONS 6

/* No function takes more, and the caller removes the arguments that one does not read. */
typedef jvmtiError (*Function)(jvmtiEnv*, void*, void*, void*, void*, void*, void*, void*);

static JavaVM* vm;
static jvmtiEnv *bare, *full;
/* For DisposeEnvironment: one per use of call_all. */
static jvmtiEnv* spares[SITUATIONS];
static int count, spent;
static int slots[MAX_FUNCTIONS], bits[MAX_FUNCTIONS];

static jvmtiEnv* new_env(void) {
    void* env;
    if ((*vm)->GetEnv(vm, &env, JVMTI_VERSION_1_2) != JNI_OK) abort();
    return env;
}

static void must(jvmtiError error) {
    if (error != JVMTI_ERROR_NONE) abort();
}

static void call(const char* situation, jvmtiEnv* env, int slot) {
    Function function;
    memcpy(&function, (const char*)*env + (slot - 1) * sizeof(void*), sizeof function);
    if ((slot - 1) * sizeof(void*) == offsetof(jvmtiInterface_1, DisposeEnvironment)) env = spares[spent++];
    printf("%s.%d=%d\n", situation, slot, function(env, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
}

static void call_all(const char* situation, jvmtiEnv* env) {
    for (int i = 0; i < count; i++) call(situation, env, slots[i]);
    fflush(stdout);
}

/* Calls each function that needs a capability while holding all the others. */
static void call_with_other_capabilities(jvmtiEnv* env) {
    for (int i = 0; i < count; i++) {
        if (bits[i] < 0) continue;
        unsigned char bytes[sizeof(jvmtiCapabilities)] = {0};
        bytes[bits[i] / 8] = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0x80 >> bits[i] % 8 : 1 << bits[i] % 8;
        jvmtiCapabilities one;
        memcpy(&one, bytes, sizeof one);
        must((*env)->RelinquishCapabilities(env, &one));
        call("others", env, slots[i]);
        must((*env)->AddCapabilities(env, &one));
    }
}

static void JNICALL on_code(jvmtiEnv* env, const char* name, const void* address, jint length) {
    (void)env, (void)name, (void)address, (void)length;
    static int done;
    if (!done++) call_all("primordial", bare);
}

static void JNICALL on_start(jvmtiEnv* env, JNIEnv* jni) {
    (void)env, (void)jni;
    call_all("start", bare);
}

static void JNICALL on_gc(jvmtiEnv* env) {
    (void)env;
    static int done;
    /* Some functions check the capability before the thread. */
    if (!done++) call_all("gc", full);
}

static void JNICALL on_init(jvmtiEnv* env, JNIEnv* jni, jthread thread) {
    (void)jni, (void)thread;
    call_all("live", bare);
    call_with_other_capabilities(full);
    must((*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL));
    must((*env)->ForceGarbageCollection(env));
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* java_vm, char* options, void* reserved) {
    (void)reserved;
    vm = java_vm;
    for (int used; count < MAX_FUNCTIONS && sscanf(options, "%d:%d%n", &slots[count], &bits[count], &used) == 2;) {
        options += used + (options[used] == ',');
        count++;
    }
    for (int i = 0; i < SITUATIONS; i++) spares[i] = new_env();
    bare = new_env();
    call_all("onload", bare);

    jvmtiCapabilities all = {0};
    full = new_env();
    must((*full)->GetPotentialCapabilities(full, &all));
    must((*full)->AddCapabilities(full, &all));

    /* With every capability, this one would get VMStart while `bare` is still in the primordial phase. */
    jvmtiEnv* env = new_env();
    jvmtiCapabilities gc = {.can_generate_garbage_collection_events = 1};
    must((*env)->AddCapabilities(env, &gc));
    jvmtiEventCallbacks callbacks = {
        .DynamicCodeGenerated = on_code, .VMStart = on_start, .VMInit = on_init, .GarbageCollectionStart = on_gc};
    must((*env)->SetEventCallbacks(env, &callbacks, sizeof callbacks));
    must((*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL));
    must((*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_VM_START, NULL));
    must((*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL));
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM* java_vm) {
    (void)java_vm;
    call_all("dead", bare);
}
