/* Comes between the JVM and the agents that are loaded after this one. */
#include <jvmti.h>

/* The table that those agents get. It starts as a copy of the JVM's. */
static struct jvmtiInterface_1_ functions;
/* An environment with the JVM's own table. */
static jvmtiEnv *own;

static const struct JNIInvokeInterface_ *real;
static struct JNIInvokeInterface_ invoke;

static jint JNICALL get_env(JavaVM *vm, void **out, jint version) {
    jint status = real->GetEnv(vm, out, version);
    if (status == JNI_OK && (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI) {
        *(jvmtiEnv *)*out = &functions;
    }
    return status;
}

static jint interpose(JavaVM *vm) {
    if ((*vm)->GetEnv(vm, (void **)&own, JVMTI_VERSION_1_2) != JNI_OK) {
        return JNI_ERR;
    }
    functions = **own;
    real = *vm;
    invoke = *real;
    invoke.GetEnv = get_env;
    *vm = &invoke;
    return JNI_OK;
}
