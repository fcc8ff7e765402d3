/* The native methods of faults/Outputs. The JVM looks for them in the libraries of agents too. */
#include <jvmti.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)vm, (void)options, (void)reserved;
    return JNI_OK;
}

JNIEXPORT jlong JNICALL Java_Outputs_early(JNIEnv *jni, jclass class) {
    (void)jni, (void)class;
    return 0;
}

JNIEXPORT jlong JNICALL Java_Outputs_late(JNIEnv *jni, jclass class) {
    (void)jni, (void)class;
    return 0;
}
