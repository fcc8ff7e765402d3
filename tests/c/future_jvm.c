/* Plays a JVM of the future to the agents loaded after it: GetPhase gives phase 99, and GetTime error 4242. */
#include <jvmti.h>

static const struct JNIInvokeInterface_ *real;
static struct JNIInvokeInterface_ invoke;
static struct jvmtiInterface_1_ functions;

static jvmtiError JNICALL get_phase(jvmtiEnv *env, jvmtiPhase *phase) {
    (void)env;
    *phase = (jvmtiPhase)99;
    return JVMTI_ERROR_NONE;
}

static jvmtiError JNICALL get_time(jvmtiEnv *env, jlong *nanos) {
    (void)env, (void)nanos;
    return (jvmtiError)4242;
}

static jint JNICALL get_env(JavaVM *vm, void **out, jint version) {
    jint status = real->GetEnv(vm, out, version);
    if (status == JNI_OK && (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI) {
        jvmtiEnv *env = *out;
        functions = **env;
        functions.GetPhase = get_phase;
        functions.GetTime = get_time;
        *env = &functions;
    }
    return status;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    real = *vm;
    invoke = *real;
    invoke.GetEnv = get_env;
    *vm = &invoke;
    return JNI_OK;
}
